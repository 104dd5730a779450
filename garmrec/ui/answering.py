"""Every visitor's board is made on one lasting thread.

Streamlit starts a thread for each click. On a new thread torch first has to set up its own
threads and buffers, and many of them at once only slow each other down.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from markupsafe import Markup

from garmrec.recommender.answer import Answer, Garment, Limits
from garmrec.recommender.method import Method, Who
from garmrec.report import board

_THREAD = ThreadPoolExecutor(1, "boards")


class Drawn(NamedTuple):
    """Each profile's answer, and what the page shows."""

    answers: list[Answer]
    board: Markup
    card: Markup


def drawn(method: Method, start: Garment, profiles: list[Who], limits: Limits) -> Drawn:
    """The board for one profile, or for two side by side."""

    def draw() -> Drawn:
        answers = [method.recommend(start, profile, limits=limits) for profile in profiles]
        markup = board.run_notice(method) + board.of(answers, live=True)
        return Drawn(answers, markup, board.start_card(answers[0]))

    return _THREAD.submit(draw).result()
