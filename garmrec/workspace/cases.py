"""Saved cases: a question to the recommender with a note, in ordered lists."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

from garmrec import workspace
from garmrec.errors import GarmrecError
from garmrec.query import Profile, Query
from garmrec.workspace import atomic, formats
from garmrec.workspace.documents import Skipped, StoredShelf, record, records

DEFAULT_LIST = "Review"
LIMITS = {"title": 120, "note": 5000, "list_name": 60}
_SHELF = StoredShelf("cases")


@dataclass(frozen=True)
class Case:
    """It keeps what it showed. Its question holds any photo and likes, so any run can replay it."""

    catalog: str
    run: str
    title: str
    #: None for a verdict, a chart or a vote's result, which cannot be asked again.
    query: Query | None = None
    #: The second of two profiles side by side; empty is "no profile".
    beside: str | Profile | None = None
    #: Whether it shows the outfits alone.
    large: bool = False
    #: For two methods on one top, the id of the second.
    against: str = ""
    #: The board as it was saved, from `report.snapshots`. Without it, a case is replayed.
    shown: dict[str, Any] | None = None
    note: str = ""
    tags: list[str] = field(default_factory=list)
    list_name: str = DEFAULT_LIST
    position: float = field(default_factory=time.time)
    id: str = field(default_factory=workspace.new_id)


def save(case: Case) -> Case:
    """Store a new or changed case."""
    for name, most in LIMITS.items():
        if len(getattr(case, name)) > most:
            raise GarmrecError(f"A case's {name.replace('_', ' ')} has at most {most} characters.")
    case = replace(case, list_name=case.list_name.strip() or DEFAULT_LIST)
    _SHELF.put(case.id, formats.as_json(case))
    return case


def tags_of(text: str) -> list[str]:
    """Tags as people type them, with commas between."""
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


def listed(name: str | None = None, *, skipped: Skipped | None = None) -> list[Case]:
    """The cases of one list, or all, in order."""
    found = records(Case, _SHELF, skipped)
    return sorted(
        (c for c in found if name in (None, c.list_name)),
        key=lambda c: (c.list_name, c.position, c.id),
    )


def get(case_id: str) -> Case:
    """The case as it is stored now."""
    if (case := record(Case, _SHELF, case_id)) is None:
        raise GarmrecError("That case has been deleted.")
    return case


def edit(case_id: str, **changes: Any) -> Case:
    """Change some fields of a case, safely beside other writers."""
    with atomic.lock("cases"):
        return save(replace(get(case_id), **changes))


def move(case: Case, steps: int) -> None:
    """Move a case earlier or later in its present list, by rewriting that case alone."""
    with atomic.lock("cases"):
        moved = get(case.id)
        own = listed(moved.list_name)
        place = [c.id for c in own].index(case.id)
        if others := [c.position for c in own if c.id != case.id]:
            edges = [others[0] - 2, *others, others[-1] + 2]
            target = min(max(place + steps, 0), len(others))
            save(replace(moved, position=(edges[target] + edges[target + 1]) / 2))


def delete(case: Case) -> Case:
    """Returns the case as it was last stored, which `save` brings back."""
    with atomic.lock("cases"):
        last = get(case.id)
        _SHELF.remove(case.id)
    return last


def using(run_id: str) -> list[Case]:
    """The cases that were saved with this run."""
    return [case for case in listed() if case.run == run_id]
