"""Every visitor's board is made on one lasting thread.

Streamlit starts a thread for each click. On a new thread torch first has to set up its own
threads and buffers, and many of them at once only slow each other down.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from markupsafe import Markup

from garmrec.query import Profile, Query
from garmrec.recommender.method import Answer, Method
from garmrec.report import board, flags
from garmrec.ui import access

_THREAD = ThreadPoolExecutor(1, "boards")


class Drawn(NamedTuple):
    """Each profile's answer, and what the page shows."""

    answers: list[Answer]
    board: Markup
    card: Markup


def drawn(method: Method, query: Query, beside: str | Profile | None, *, large: bool) -> Drawn:
    """The board for one profile, or for two side by side."""
    sees_flags = access.is_owner()

    def draw() -> Drawn:
        answers = board.ask(method, query, beside)
        outfits = enumerate(answers[0].outfits if sees_flags else [], 1)
        flagged = [rank for rank, outfit in outfits if flags.on(answers[0], outfit)]
        markup = board.run_notice(method)
        markup += board.of(answers, live=True, flagged=flagged, large=large)
        return Drawn(answers, markup, board.start_card(answers[0]))

    return on_its_thread(draw)


def on_its_thread[Made](draw: Callable[[], Made]) -> Made:
    """Make a board on the lasting thread, and wait for it."""
    return _THREAD.submit(draw).result()
