"""Files to take away: self-contained HTML, and CSV that is safe in a spreadsheet."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from garmrec.recommender.answer import Answer
from garmrec.recommender.recommender import Recommender
from garmrec.report import board, html
from garmrec.store.profiles import Profile


class Scene(NamedTuple):
    """All of a slide but the user's words: the start, the board, and where they come from."""

    card: Markup
    board: Markup
    source: str


def scene(
    recommender: Recommender, answers: list[Answer], profiles: list[str | Profile | None]
) -> Scene:
    """The answer for one profile, or for two side by side."""
    return Scene(
        board.start_card(recommender, answers[0], profiles[0]),
        board.of(recommender, answers, profiles),
        f"{recommender.catalog.name}, {board.run_name(recommender)}",
    )


def framed(
    shown: Scene, *, title: str, note: str = "", tags: Sequence[str] = (), replay: str = ""
) -> Markup:
    """A slide. `replay` says why the results may not be those that the note is about."""
    return html.render("slide", scene=shown, title=title, note=note, tags=tags, replay=replay)


def slide(recommender: Recommender, answer: Answer, profile: str | Profile | None) -> Markup:
    """One answer as a slide, named after its start."""
    row = answer.start.row
    title = recommender.catalog.caption(row) if row >= 0 else "An uploaded photo"
    return framed(scene(recommender, [answer], [profile]), title=title)


def page(title: str, slides: list[Markup]) -> str:
    """One file that needs no network, with a slide on each printed page."""
    style, script = Markup(html.static("board.css")), Markup(html.static("board.js"))
    return str(html.render("page", title=title, slides=slides, style=style, script=script))


def csv(table: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

    def defused(cell: object) -> object:
        risky = isinstance(cell, str) and (
            cell.lstrip()[:1] in ("=", "+", "-", "@") or cell[:1] in ("\t", "\r")
        )
        return f"'{cell}" if risky else cell

    safe = table.apply(
        lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(defused)
    )
    return safe.rename(columns=defused).to_csv(index=False).encode("utf-8-sig")
