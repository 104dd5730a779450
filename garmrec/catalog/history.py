"""A catalog's last changes, each of which can be undone and redone.

A catalog's files never change, so a step keeps a state by naming its files. Whoever calls a
function here that writes holds the lock on catalogs.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from garmrec.catalog import identity
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.differences import listing
from garmrec.errors import GarmrecError
from garmrec.workspace import catalogs, formats, runs
from garmrec.workspace.catalogs import Action, Manifest, Step

MOST_STEPS = 10
#: The fields of a manifest that an undo brings back. What is known of items and models only grows.
_STATE = ("layout", "fingerprint", "counts", "files", "packs", "drawn", "report", "remembered")


class LossError(GarmrecError):
    """A change that was not made, because it would lose something that nobody agreed to."""

    def __init__(self, lost: list[str]) -> None:
        super().__init__(" ".join(["Nothing was changed, since this would be lost.", *lost]))
        self.lost = lost


def require_agreed(lost: list[str], agreed: Sequence[str]) -> None:
    """Stop unless all that would be lost for good has been named to the user."""
    if not set(lost) <= set(agreed):
        raise LossError(lost)


def with_step(present: Manifest, new: Manifest, action: Action, changes: list[str]) -> Manifest:
    """The new manifest, with the step that leads to it at the end of its history."""
    changed = [name for name in _STATE if getattr(present, name) != getattr(new, name)]
    step = Step(action, time.time(), changes, _values(present, changed), runs.active_id(present))
    return replace(new, steps=[*_outlasting_a_change(present), step])


def lost_by_a_change(present: Manifest, new_items: pd.DataFrame) -> list[str]:
    """What one more step costs: those that were undone and, in a full history, the oldest."""
    return _lost(present, _outlasting_a_change(present), [new_items])


def lost_by_discarding(present: Manifest) -> list[str]:
    """What only the history holds."""
    return _lost(present, [], [])


def cross(present: Manifest, step: Step) -> Manifest:
    """Undo the last step that is done, or redo the first that is undone."""
    new = replace(present, **step.other_side)
    if missing := [name for name in new.file_names if not (new.folder / name).exists()]:
        raise formats.DamagedError(new.folder / missing[0], "So that state cannot be brought back.")
    items = Catalog(new).items
    if old := unless_damaged(present):
        new = identity.following(old, new, items, identity.successors(old, items))
    crossed = replace(
        step,
        other_side=_values(present, step.other_side),
        run=runs.active_id(present),
        undone=not step.undone,
    )
    new = replace(new, steps=[crossed if one == step else one for one in present.steps])
    keeps_its_run = step.action != "replace" and new.fingerprint == present.fingerprint
    return catalogs.commit(new, show=None if keeps_its_run else _run_to_show(new, step.run))


def discard(present: Manifest) -> Manifest:
    """Keep only the present state. Files go first, so that a full disk has room for the rest."""
    alone = replace(present, steps=[])
    catalogs.remove_unnamed_files(alone)
    return catalogs.commit(alone)


def sizes(present: Manifest) -> list[int]:
    """For each step, the bytes that it holds and no state nearer to the present one does."""
    counted, held = set(present.file_names), {}
    for step, state in present.other_states():
        held[step.when] = size_of(state.folder / name for name in {*state.file_names} - counted)
        counted.update(state.file_names)
    return [held[step.when] for step in present.steps]


def size_of(files: Iterable[Path]) -> int:
    """The bytes of those that exist."""
    total = 0
    for file in files:
        with suppress(FileNotFoundError):
            total += file.stat().st_size
    return total


def unless_damaged(manifest: Manifest) -> Catalog | None:
    """A damaged state can still be left, by an undo or by a replace."""
    try:
        return Catalog(manifest)
    except formats.DamagedError:
        return None


def _values(manifest: Manifest, names: Iterable[str]) -> dict[str, object]:
    return {name: getattr(manifest, name) for name in names}


def _outlasting_a_change(present: Manifest) -> list[Step]:
    return [step for step in present.steps if not step.undone][1 - MOST_STEPS :]


def _lost(present: Manifest, kept: list[Step], kept_items: list[pd.DataFrame]) -> list[str]:
    dropped = [step for step in present.steps if step not in kept]
    if not dropped:
        return []
    lost = [
        f"The {step.action} of {catalogs.moment(step.when)} can no longer be "
        f"{'redone' if step.undone else 'undone'}. {step.changes[0]}"
        for step in dropped
    ]
    states = present.other_states()
    going = _garments([_items(state) for step, state in states if step in dropped])
    staying = [present, *(state for step, state in states if step in kept)]
    gone = going.difference(_garments([*kept_items, *map(_items, staying)]))
    if ids := list(dict.fromkeys(garment.rpartition("#")[0] for garment in gone)):
        lost.append(f"Items or photos that are kept nowhere else: {listing(ids)}.")
    return lost


def _items(state: Manifest) -> pd.DataFrame:
    with suppress(OSError, ValueError):  # a damaged state has nothing to lose
        return pd.read_parquet(state.folder / state.files["items"], columns=["id", "digest"])
    return pd.DataFrame(columns=["id", "digest"], dtype=str)


def _garments(tables: list[pd.DataFrame]) -> pd.Index:
    return identity.garments(pd.concat(table[["id", "digest"]] for table in tables))


def _run_to_show(state: Manifest, shown_then: str | None) -> str | None:
    """The run that a state was shown with or, if that is gone, its newest model."""
    answering = [run for run in runs.listed(state) if run.answers]
    if shown_then in {run.id for run in answering}:
        return shown_then
    return next((run.id for run in runs.current_models(state)), None)
