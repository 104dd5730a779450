"""Boards to take away, as HTML that needs no other file."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from garmrec.errors import NoPhotosError
from garmrec.recommender.method import Answer, Scorer
from garmrec.report import board, html
from garmrec.workspace import atomic


class Scene(NamedTuple):
    """All of a slide but the user's words: the start, the board, and where they come from."""

    card: Markup
    board: Markup
    source: str


def scene(answers: list[Answer], *, large: bool = False) -> Scene:
    """The answer for one profile, or for two side by side."""
    shown = board.of(answers, large=large)
    return Scene(board.start_card(answers[0]), shown, source([answers[0].method]))


def scene_of_methods(answers: list[Answer]) -> Scene:
    """Two methods' answers for one top."""
    methods = [answer.method for answer in answers]
    shown = board.two_methods(answers, board.short_names(methods))
    return Scene(board.start_card(answers[0]), shown, source(methods))


def source(methods: Sequence[Scorer]) -> str:
    """The catalog and the methods that something comes from."""
    return f"{methods[0].catalog.name}, {' against '.join(own.mention for own in methods)}"


def framed(
    shown: Scene, *, title: str, note: str = "", tags: Sequence[str] = (), replay: str = ""
) -> Markup:
    """A slide. `replay` says why the results may not be those that the note is about."""
    return html.render("slide", scene=shown, title=title, note=note, tags=tags, replay=replay)


def slide(answer: Answer) -> Markup:
    """One answer as a slide, named after its start."""
    row = answer.start.row
    title = answer.method.catalog.caption(row) if row >= 0 else "An uploaded photo"
    return framed(scene([answer]), title=title)


def page(title: str, slides: list[Markup]) -> str:
    """One file that needs no network, with a slide on each printed page."""
    style, script = Markup(html.board_style()), Markup(html.static("board.js"))
    return str(html.render("page", title=title, slides=slides, style=style, script=script))


def write_page(answers: list[Answer], path: Path) -> None:
    """Write a page with a slide for each answer."""
    atomic.write_bytes(path, page("Outfit recommendations", list(map(slide, answers))).encode())


def for_notebook(answer: Answer) -> str | None:
    """The board in a frame, so that its styles and the notebook's leave each other alone."""
    title = f"Outfits for {answer.start.name}"
    try:
        return str(html.render("notebook", title=title, page=page(title, [slide(answer)])))
    except NoPhotosError:
        return None
