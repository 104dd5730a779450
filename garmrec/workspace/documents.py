"""Small documents that users make: profiles, saved cases and flags."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol

from garmrec import workspace
from garmrec.errors import GarmrecError
from garmrec.workspace import formats

#: Hears why a document was left out of a list.
Skipped = Callable[[GarmrecError], Any]


class Shelf(Protocol):
    """Documents by id."""

    def ids(self) -> list[str]: ...
    def get(self, key: str) -> dict[str, Any] | None: ...
    def put(self, key: str, document: dict[str, Any]) -> None: ...
    def remove(self, key: str) -> None: ...


def record[Record](kind: type[Record], shelf: Shelf, key: str) -> Record | None:
    """The document with that id, if there is one."""
    try:
        document = shelf.get(key)
        return formats.as_record(kind, document) if document else None
    except ValueError as error:
        raise GarmrecError(f"The stored {kind.__name__.lower()} {key}.json is damaged.") from error


def records[Record](
    kind: type[Record], shelf: Shelf, skipped: Skipped | None = None
) -> Iterator[Record]:
    """Every document that can be read. A damaged one does not hide the others."""
    for key in shelf.ids():
        try:
            if found := record(kind, shelf, key):
                yield found
        except GarmrecError as error:
            if skipped:
                skipped(error)


class StoredShelf:
    """A folder of the workspace, with a file per document."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def ids(self) -> list[str]:
        return sorted(path.stem for path in (workspace.home() / self.folder).glob("*.json"))

    def get(self, key: str) -> dict[str, Any] | None:
        try:
            return formats.read(self._path(key)) if workspace.is_name(key) else None
        except FileNotFoundError:
            return None

    def put(self, key: str, document: dict[str, Any]) -> None:
        formats.write(self._path(workspace.checked_name(key)), document)

    def remove(self, key: str) -> None:
        self._path(workspace.checked_name(key)).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return workspace.home() / self.folder / f"{key}.json"


class PassingShelf:
    """Documents that are never written down: a guest's."""

    MOST = 20

    def __init__(self) -> None:
        self._documents: dict[str, dict[str, Any]] = {}

    def ids(self) -> list[str]:
        return sorted(self._documents)

    def get(self, key: str) -> dict[str, Any] | None:
        return self._documents.get(key)

    def put(self, key: str, document: dict[str, Any]) -> None:
        if key not in self._documents and len(self._documents) >= self.MOST:
            raise GarmrecError(f"A guest can keep {self.MOST} profiles. Delete one first.")
        self._documents[key] = document

    def remove(self, key: str) -> None:
        self._documents.pop(key, None)
