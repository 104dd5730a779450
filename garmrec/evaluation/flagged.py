"""Which of the flagged outfits a method still shows, when it is asked each flag's own question."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np

from garmrec.arrays import ABSENT
from garmrec.errors import GarmrecError
from garmrec.query import Piece, Query
from garmrec.recommender.method import Method
from garmrec.slots import COMPLETING, Slot
from garmrec.workspace.flags import Flag

#: `unknown` is for a question that the method cannot be asked, or a piece that has left.
Standing = Literal["shown", "other shoes", "gone", "unknown"]
#: The rows of an outfit's pieces, other than the start.
type Rows = dict[Slot, int]


def standings(method: Method, flags: list[Flag]) -> list[Standing]:
    """For each flag, whether its outfit is in the list."""
    queries = [flag.query and method.within_reach(flag.query) for flag in flags]
    lists = _lists(method, set(filter(None, queries)))
    return [
        _standing(method, flag, query.start.slot, lists[query])
        if query and query in lists
        else "unknown"
        for flag, query in zip(flags, queries, strict=True)
    ]


def _lists(method: Method, queries: set[Query]) -> dict[Query, list[Rows]]:
    """The outfits of each question that can be asked. Those alike but for the top are a batch."""
    catalog, found = method.catalog, {}
    batches: dict[Query, dict[Query, int]] = defaultdict(dict)
    for query in queries:
        start = query.start
        if start.slot == "top" and (row := catalog.find("top", start.id, follow=False)) != ABSENT:
            batches[replace(query, given=(Piece(), *query.given[1:]))][query] = row
        else:
            with suppress(GarmrecError):
                found[query] = [outfit.rows for outfit in method.answer(query).outfits]
    for shared, tops in batches.items():
        with suppress(GarmrecError):
            lists = method.best_outfits(np.array([*tops.values()]), shared).outfits
            for query, listed in zip(tops, lists, strict=True):
                found[query] = [{slot: int(own[slot]) for slot in COMPLETING} for own in listed]
    return found


def _standing(method: Method, flag: Flag, start: Slot, listed: list[Rows]) -> Standing:
    pieces = {slot: item for slot, item in flag.pieces.items() if slot != start}
    rows = {slot: method.catalog.find(slot, item, follow=False) for slot, item in pieces.items()}
    if ABSENT in rows.values():
        return "unknown"
    if any(rows.items() <= outfit.items() for outfit in listed):
        return "shown"
    clothes = rows.items() - {("shoes", rows.get("shoes"))}
    return "other shoes" if any(clothes <= outfit.items() for outfit in listed) else "gone"
