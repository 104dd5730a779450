"""Show a sample's figures at once, and go on scoring while the page is open."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal

import streamlit as st

from garmrec.evaluation.case_table import Scoring
from garmrec.evaluation.held_out import Cases
from garmrec.progress import Progress
from garmrec.ui import widgets

#: The work is done in turns of this many seconds, so that a dialog's buttons get theirs too.
_TURN = 1.0


class _TurnOverError(Exception):
    """Stops work that can be resumed."""


def cases_so_far(scoring: Scoring) -> Cases:
    """The cases that the page can show. If more are to come, it says so above the figures."""
    held, notice = scoring.so_far(), st.container()
    if not scoring.is_stored(held):
        with widgets.working() as progress:
            scoring.score(held, progress)
    if larger := scoring.after(held):
        whole = held.whole
        coming = f"Figures of {len(larger.pairs):,}"
        if not larger.is_sample and "outfits" in scoring.rows:
            coming = "For the bottoms, figures of all"
        with notice:
            in_turns(
                partial(scoring.score, larger),
                partial(scoring.is_stored, larger),
                f"These figures are from a random {len(held.pairs):,} of the {len(whole.pairs):,} "
                f"pairs. {coming} will take their place while this page stays open.",
            )
    return held


def sample_in_turns(scoring: Scoring) -> bool:
    """Whether the split's sample has been scored. If not, that goes on under a bar."""
    sample = scoring.whole.searched
    if scoring.is_stored(sample):
        return True
    notice = f"Scoring a random {len(sample.pairs):,} pairs of the {sample.split} split."
    in_turns(partial(scoring.score, sample), partial(scoring.is_stored, sample), notice)
    return False


def in_turns(
    work: Callable[[Progress], object], is_stored: Callable[[], object], notice: str
) -> None:
    """Do resumable work under a bar once the page is drawn. When it is stored, draw it again."""
    state: Literal["drawing", "working", "not stored"] = "drawing"
    share = 0.0

    @st.fragment(run_every=_TURN)
    def turn() -> None:
        nonlocal state
        if state == "not stored":
            st.caption("The workspace cannot be written, so no more is scored.")
            return
        bar, end = st.progress(share, notice), time.monotonic() + _TURN

        def report(label: str, done: float, total: float) -> None:
            nonlocal share
            share = done / total
            bar.progress(share, notice)
            if time.monotonic() > end:
                raise _TurnOverError

        if state == "drawing":
            state = "working"
            return
        with suppress(_TurnOverError):
            work(report)
            if is_stored():
                st.rerun()
            state = "not stored"

    turn()
