"""Start a vote: draw held-out tops, and pair the two contenders' outfits for each.

Both contenders are treated alike. Both show the outfit at the same rank of their lists, both show
shoes or neither does, and a top is left out if either has nothing for it or both have the same.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from garmrec.arrays import ABSENT
from garmrec.catalog import records
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.evaluation import held_out
from garmrec.evaluation.held_out import Cases
from garmrec.progress import Progress, silent
from garmrec.query import HELD_OUT
from garmrec.recommender import baselines, opening
from garmrec.recommender.method import Method
from garmrec.slots import COMPLETING, Slot
from garmrec.workspace import runs, votes
from garmrec.workspace.catalogs import Manifest
from garmrec.workspace.votes import Contender, Item, Pair, Vote

#: The id of the contender that shows the held-out outfits themselves.
STYLISTS = "stylists"
DEFAULT_PAIRS = 60
#: The search for pairs ends after this many tops, so two contenders that agree are refused soon.
_MOST_TOPS = 1000
_BATCH = 50
#: A piece that is in more than this share of a contender's outfits may give it away.
_RECOGNISABLE = 0.3
#: Pairs then come from this many of the first ranks, as many as the board shows.
_VARIED_RANKS = 10


class _Rows(NamedTuple):
    """A pair as rows of the catalog."""

    top: int
    first: list[int]
    second: list[int]


class _Repeat(NamedTuple):
    """How often a contender shows one piece, among the pairs that have its slot."""

    times: int
    pairs: int


@dataclass
class _Draw:
    """The pairs so far, and what became of the other tops."""

    #: The digest of each item's photo. Two items with one photo are the same to a voter.
    photos: np.ndarray
    #: How many of a list's first ranks the outfits come from.
    ranks: int
    pairs: list[_Rows] = field(default_factory=list)
    tops: int = 0
    identical: int = 0
    shoes_hidden: int = 0
    #: How many tops the first and the second contender had no outfit for.
    unanswered: list[int] = field(default_factory=lambda: [0, 0])

    def add(self, top: int, outfits: list[np.void]) -> None:
        """Make a pair of two outfits for a top, or count why there is none."""
        self.tops += 1
        lacking = [place for place, outfit in enumerate(outfits) if outfit["bottom"] == ABSENT]
        for place in lacking:
            self.unanswered[place] += 1
        if lacking:
            return
        has_shoes = [outfit["shoes"] != ABSENT for outfit in outfits]
        slots = COMPLETING if all(has_shoes) else ("bottom",)
        first, second = ([int(outfit[slot]) for slot in slots] for outfit in outfits)
        if (self.photos[first] == self.photos[second]).all():
            self.identical += 1
            return
        if any(has_shoes) and not all(has_shoes):
            self.shoes_hidden += 1
        self.pairs.append(_Rows(top, first, second))

    def repeats(self) -> dict[tuple[int, Slot], _Repeat]:
        """What may give the first (0) or the second (1) contender away, in any slot.

        A piece tells nothing as far as the other contender shows it as often.
        """
        found = {}
        for place, slot in enumerate(COMPLETING):
            pairs = [pair for pair in self.pairs if place < len(pair.first)]
            firsts = Counter(self.photos[pair.first[place]] for pair in pairs)
            seconds = Counter(self.photos[pair.second[place]] for pair in pairs)
            for side, (own, other) in enumerate([(firsts, seconds), (seconds, firsts)]):
                for photo, surplus in (own - other).most_common(1):
                    if surplus > max(2, _RECOGNISABLE * len(pairs)):
                        found[side, slot] = _Repeat(own[photo], len(pairs))
        return found

    def hides_more_than(self, other: _Draw) -> bool:
        """Whether one of the other draw's repeats is gone here, or less than half as common."""
        own = self.repeats()
        return bool(self.pairs) and any(
            where not in own or own[where].times < repeat.times / 2
            for where, repeat in other.repeats().items()
        )


def contenders(manifest: Manifest) -> dict[str, str]:
    """What can stand in a vote, by id: the catalog's methods, and its own outfits."""
    own = "The simulated outfits" if manifest.drawn else "The stylists' real outfits"
    return opening.titles(manifest) | {STYLISTS: own}


def start(
    manifest: Manifest,
    first: str,
    second: str,
    *,
    pairs: int = DEFAULT_PAIRS,
    seed: int | None = None,
    progress: Progress = silent,
) -> Vote:
    """Open a vote between two of `contenders`.

    Args:
        manifest: The catalog.
        first: The id of the contender whose win rate is reported.
        second: The id of the other.
        pairs: How many pairs to draw. There are fewer if the held-out tops run out.
        seed: Fixes which tops are drawn.
        progress: Is told how many pairs are found.
    """
    if first == second:
        raise GarmrecError("Choose two different contenders.")
    if not 1 <= pairs <= votes.MAX_PAIRS:
        raise GarmrecError(f"A vote has from 1 to {votes.MAX_PAIRS} pairs.")
    votes.require_none_open(manifest.uid)
    named = _named(manifest, first, second)
    methods = [
        None if own.id == STYLISTS else opening.method(manifest.name, own.id, progress)
        for own in named
    ]
    held = _held_out(named, methods)
    catalog = held.catalog
    catalog.require_photos()
    rng = np.random.default_rng(seed)
    cases, tops_are_unseen = _cases(held, rng)
    asked = held.asked(cases[:_MOST_TOPS])
    drawn = partial(_draw, catalog, methods, asked, wanted=pairs, rng=rng, progress=progress)
    draw = drawn(ranks=1)
    if draw.repeats():
        varied = drawn(ranks=_VARIED_RANKS)
        if varied.hides_more_than(draw):
            draw = varied
    notes = _notes(draw, named)
    if not draw.pairs:
        raise GarmrecError(" ".join(["There is nothing to vote on.", *notes]))
    if not tops_are_unseen:
        notes.append("The outfits were held out, but their tops are in training outfits too.")
    notes += dict.fromkeys(method.caveat for method in methods if method and method.caveat)
    return _store(catalog, named, draw, notes)


def _named(manifest: Manifest, *ids: str) -> list[Contender]:
    """Names that stay true. A run's title says whether it is on show, which changes."""
    titles = contenders(manifest)
    if any(own not in titles for own in ids):
        raise GarmrecError("One of these contenders has been deleted. Choose another.")
    is_run = {own: own != STYLISTS and own not in baselines.BASELINES for own in ids}
    names = [runs.get(own).name if is_run[own] else titles[own] for own in ids]
    if len(set(names)) < len(names):
        names = [f"{name} · {own}" for name, own in zip(names, ids, strict=True)]
    return [Contender(own, name) for own, name in zip(ids, names, strict=True)]


def _held_out(named: list[Contender], methods: list[Method | None]) -> Cases:
    """The test split, provided that neither contender has seen it."""
    for contender, method in zip(named, methods, strict=True):
        if method and (refusal := method.why_not_scored("test")):
            raise GarmrecError(f"“{contender.name}” cannot stand in a vote. {refusal}")
    present = [method for method in methods if method]
    if present[0].catalog.manifest.files != present[-1].catalog.manifest.files:
        raise GarmrecError("The catalog has changed meanwhile. Try again.")
    return held_out.of(present[0], "test")


def _cases(held: Cases, rng: np.random.Generator) -> tuple[np.ndarray, bool]:
    """One held-out outfit for each top, in random order, and whether those tops are unseen.

    A source's own split can have the same top on both sides. Such tops are used only if there
    are no others. Of a top's outfits, one with shoes is preferred.
    """
    seen = held.catalog.split("train", "valid")[["top", "top2"]].to_numpy()
    is_unseen = ~np.isin(held.outfits["top"], seen)
    outfits = rng.permutation(held.outfits[is_unseen] if is_unseen.any() else held.outfits)
    shod_first = outfits[np.argsort(outfits["shoes"] == ABSENT, kind="stable")]
    return rng.permutation(records.distinct(shod_first, "top")), bool(is_unseen.any())


def _draw(
    catalog: Catalog,
    methods: list[Method | None],
    cases: np.ndarray,
    *,
    ranks: int,
    wanted: int,
    rng: np.random.Generator,
    progress: Progress,
) -> _Draw:
    """Go through the cases until there are enough pairs."""
    draw = _Draw(catalog.items["digest"].to_numpy(object), ranks)
    while len(draw.pairs) < wanted and draw.tops < len(cases):
        progress("Drawing pairs", len(draw.pairs), wanted)
        batch = cases[draw.tops : draw.tops + _BATCH]
        first_lists, second_lists = (_lists(method, batch, ranks) for method in methods)
        for top, *lists in zip(batch["top"].tolist(), first_lists, second_lists, strict=True):
            if len(draw.pairs) < wanted:
                draw.add(top, _at_one_rank(lists, rng))
    return draw


def _lists(method: Method | None, cases: np.ndarray, ranks: int) -> np.ndarray:
    """(cases, ranks) outfits. The stylists, who are no method, have their one at every rank."""
    if method is None:
        return np.repeat(cases[:, None], ranks, axis=1)
    query = replace(HELD_OUT, k=ranks)
    return method.best_outfits(cases["top"], query, users=cases["user"]).outfits


def _at_one_rank(lists: list[np.ndarray], rng: np.random.Generator) -> list[np.void]:
    """An outfit of each list, at a random rank that both have, or else at the first."""
    shared = np.flatnonzero(np.all([own["bottom"] != ABSENT for own in lists], axis=0))
    rank = rng.choice(shared) if len(shared) else 0
    return [own[rank] for own in lists]


def _notes(draw: _Draw, named: list[Contender]) -> list[str]:
    notes = [
        f"“{contender.name}” has no outfit for {count:,} of the {draw.tops:,} tops drawn. Those "
        "are left out, and do not count against it."
        for contender, count in zip(named, draw.unanswered, strict=True)
        if count
    ]
    if draw.identical:
        notes.append(
            f"Both give the same outfit for {draw.identical:,} of the {draw.tops:,} tops drawn. "
            "Those are left out."
        )
    if draw.shoes_hidden:
        notes.append(
            f"In {draw.shoes_hidden:,} of the {len(draw.pairs):,} pairs only one outfit has "
            "shoes, so both are shown without."
        )
    if draw.ranks > 1:
        notes.append(
            "A contender's first outfits are so alike that they would give it away. So each pair "
            f"is from a random one of the first {draw.ranks} places, the same for both."
        )
    notes += [
        f"“{named[side].name}” shows the same {slot} in {repeat.times:,} of {repeat.pairs:,} "
        "pairs, so voters may come to recognise it."
        for (side, slot), repeat in draw.repeats().items()
    ]
    return notes


def _store(catalog: Catalog, named: list[Contender], draw: _Draw, notes: list[str]) -> Vote:
    rows = sorted({row for pair in draw.pairs for row in (pair.top, *pair.first, *pair.second)})
    place = {row: number for number, row in enumerate(rows)}
    vote = Vote(
        catalog=catalog.manifest.uid,
        first=named[0],
        second=named[1],
        items=[Item(catalog.slot_of(row), catalog.ids[row], catalog.caption(row)) for row in rows],
        pairs=[
            Pair(place[top], [place[row] for row in first], [place[row] for row in second])
            for top, first, second in draw.pairs
        ],
        drawn=catalog.manifest.drawn,
        notes=notes,
        recognisable=bool(draw.repeats()),
    )
    return votes.create(vote, [catalog.thumbnail(row) for row in rows])
