"""A sweep's steps, each one variant with one seed, and the rows of those that are finished.

Steps can be done in any order and by any process. Nothing here loads torch.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from garmrec.evaluation.sweeps import experiments
from garmrec.settings import Settings
from garmrec.training import code_version
from garmrec.workspace import formats
from garmrec.workspace.runs import Run


class Step(NamedTuple):
    number: int
    label: str
    variant: experiments.Variant
    seed: int


def of(run: Run) -> list[Step]:
    """All of the sweep's steps, in the order of its table."""
    base = Settings.stored(run.settings)
    variants = experiments.variants(run.sweep, base)
    found: list[Step] = []
    for seed in range(base.seed, base.seed + run.seeds):
        for variant in variants:
            place = f" {variant.x:g}" if variant.x else ""
            label = (
                f"Model {len(found) + 1} of {run.seeds * len(variants)}: {variant.series}{place}"
            )
            found.append(Step(len(found), label, variant, seed))
    return found


def unfinished(run: Run) -> list[int]:
    """The numbers of the steps that have yet to be done."""
    return [step.number for step in of(run) if _kept(run, step) is None]


def keep(run: Run, step: Step, rows: list[dict[str, Any]]) -> None:
    formats.write(_path(run, step), {"code": code_version.DIGEST, "rows": rows})


def rows(run: Run) -> list[dict[str, Any]]:
    """The rows of all finished steps."""
    return [row for step in of(run) if (kept := _kept(run, step)) for row in kept["rows"]]


def forget_outdated(run: Run) -> None:
    """Before a resume, drop the steps that were done by other code."""
    for step in of(run):
        if (kept := _kept(run, step)) and kept["code"] != code_version.DIGEST:
            _path(run, step).unlink()


def _kept(run: Run, step: Step) -> dict[str, Any] | None:
    with suppress(FileNotFoundError, formats.DamagedError):
        return formats.read(_path(run, step))
    return None


def _path(run: Run, step: Step) -> Path:
    return run.folder / "stages" / f"step-{step.number}.json"
