"""Files to take away: self-contained HTML, and CSV that is safe in a spreadsheet."""

from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup

from garmrec.recommender.answer import Answer
from garmrec.recommender.recommender import Recommender
from garmrec.report import board, html
from garmrec.store.profiles import Profile


def slide(
    recommender: Recommender,
    answer: Answer,
    profile: str | Profile | None,
    *,
    title: str = "",
    note: str = "",
    tags: Sequence[str] = (),
) -> Markup:
    """One case: its words, its start and its board."""
    start = answer.start
    return html.render(
        "slide",
        title=title
        or (recommender.catalog.caption(start.row) if start.row >= 0 else "An uploaded photo"),
        note=note,
        tags=tags,
        source=f"{recommender.catalog.name}, run {recommender.run_id}",
        card=board.start_card(recommender, answer, profile),
        board=board.board(recommender, answer, profile),
    )


def unavailable(title: str, note: str, cause: str) -> Markup:
    """A case that cannot be replayed still shows its words."""
    return html.render("slide", title=title, note=note, tags=(), source=cause, card="", board="")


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
