"""Today's code against the release, on 670,000 generated items and on Mango.

Each function is a group of rows, and is given the work folder and the folder of real data.
"""

import itertools
import shutil
import sys
from collections import defaultdict
from contextlib import contextmanager

import numpy as np
from driving import go, launch
from playwright.sync_api import sync_playwright

from benchmarks import sides, watching
from benchmarks.figures import Figure, faster, shown
from benchmarks.sides import CATALOG

_PAIRS = "[data-testid=stMetricValue]"
#: The caption under the figures names a sample between these two sentences, if there is one.
_EVERY_PAIR = "text=are left out. The counts on the right"


def evaluate(work, data):
    """Today's scores stated samples unless it is given --full. The release has no outfits' row."""
    then, now = sides.with_large_catalog(work)
    with then.spare() as side:
        before = side.run(["evaluate", CATALOG])
    for name, options in (("on its stated samples", []), ("--full", ["--full"])):
        with now.spare() as side:
            ours = side.run(["evaluate", CATALOG, *options])
        yield Figure(
            f"evaluate {name}", before.seconds / ours.seconds, 4, f"{ours} against {before}"
        )


def errors(work, data):
    """The release's page shows the second row of the board, for every pair."""
    then, now = sides.with_large_catalog(work)
    with then.spare() as side, _board(side) as page:
        before = _open_errors(page)
    with now.spare() as side, _board(side) as page:
        ours = _open_errors(page)
        yield faster("Errors, first visit", before, ours, 4)
        yield _sample_within_5_s("Errors, first figures", ours, page)
        second_row = page.get_by_text("Best bottoms", exact=True)
        every_pair = ours + watching.until_shown(page, second_row.click, _EVERY_PAIR)
        yield faster("Errors, on to every pair of the second row", before, every_pair, 4)
    with now.spare() as side:
        for scored in [*side.home.glob("cache/cases-*"), side.home / "cache" / "headline"]:
            shutil.rmtree(scored)
        with _board(side) as page:
            name = "Errors, first figures when training has stored none"
            yield _sample_within_5_s(name, _open_errors(page), page)


def starts(work, data):
    """A click on a bottom or on shoes, the first time and later.

    A click that changes the slot also redraws the toolbar, so the first is held against later ones
    that change it too.
    """
    then, now = map(_clicks, sides.with_large_catalog(work))
    for slot, (first, later, staying) in now.items():
        detail = (
            f"{shown(first)} against {shown(later)}, and {shown(staying)} within the slot; "
            f"the release: {', '.join(map(shown, then[slot]))}"
        )
        yield Figure(f"first search from {slot.lower()}", first / later, 2, detail, True)


def mango(work, data):
    if data is None:
        print("Mango's import and training need --data.", file=sys.stderr)
        return
    timings = []
    for side in sides.both(work):
        with side.spare(empty=True) as own:
            importing = ["import", data.resolve() / "mango", "--name=mango"]
            timings.append(own.run(importing, ["train", "mango", "--device=cpu"]))
    before, ours = timings
    ratio, detail = ours.seconds / before.seconds, f"{ours} against {before}"
    yield Figure("import and default training of Mango", ratio, 1.5, detail, True)


@contextmanager
def _board(side):
    """A browser on the first page, with the model loaded."""
    with side.serving() as server, sync_playwright() as playwright:
        page = watching.new_page(launch(playwright))
        watching.timed(page, lambda: page.goto(f"{server.url}/?catalog={CATALOG}"), ".outfits")
        watching.let_warm_up(page)
        yield page


def _open_errors(page):
    return watching.until_shown(page, lambda: go(page, "Errors"), ".bars")


def _sample_within_5_s(name, seconds, page):
    pairs = page.locator(_PAIRS).first.inner_text()
    assert page.get_by_text(f"from a random {pairs} of").count(), "the sample is not stated"
    return Figure(f"{name}, in seconds", seconds, 5, f"from {pairs} pairs", True)


def _clicks(side):
    """By slot, the seconds of the first click, of later ones into it, and of those within it."""
    entering, staying = defaultdict(list), defaultdict(list)
    with side.spare() as own, _board(own) as page:
        cards = page.locator(".gallery button.card")
        for turn, slot in itertools.product(range(4), ("Shoes", "Bottoms")):
            watching.timed(page, page.get_by_text(slot, exact=True).first.click, ".gallery")
            for times, number in ((entering, 2 * turn), (staying, 2 * turn + 1)):
                times[slot].append(watching.timed(page, cards.nth(number).click, ".outfits")[0])
    return {
        slot: (first, np.median(later), np.median(staying[slot]))
        for slot, (first, *later) in entering.items()
    }
