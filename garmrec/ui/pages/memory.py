"""The address of the memory, which is a view of the Errors page."""

from garmrec.ui.pages import errors


def show() -> None:
    errors.show(first_view="Memory")
