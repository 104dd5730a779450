"""Carry out a sweep. Finished variants and stages are kept, so a repeat or a resume is quick."""

from contextlib import suppress

import torch

from garmrec.catalog.catalog import Catalog
from garmrec.experiments import cache, definitions, results
from garmrec.experiments.measures import MEASURES
from garmrec.experiments.trial import Row, Trial
from garmrec.settings import Settings
from garmrec.store import formats
from garmrec.store.runs import Run
from garmrec.training.session import Callback, Session
from garmrec.vision import backbones


class _Step(Callback):
    """Reports one variant's training as a step of the whole sweep."""

    def __init__(self, outer: Callback, label: str) -> None:
        self.outer, self.label = outer, label
        self.costs: dict[str, float] = {}
        self.furthest = 0.0

    def plan(self, seconds: dict[str, float]) -> None:
        self.costs = {stage: cost for stage, cost in seconds.items() if cost > 0}

    def progress(self, stage: str, done: float, total: float) -> None:
        if stage in self.costs:
            stages = list(self.costs)
            before = sum(self.costs[earlier] for earlier in stages[: stages.index(stage)])
            share = (before + self.costs[stage] * done / total) / sum(self.costs.values())
            self.furthest = max(self.furthest, 0.9 * share)
        self.outer.progress(self.label, self.furthest, 1)


def sweep(run: Run, catalog: Catalog, device: torch.device, callback: Callback) -> None:
    """Measure every variant with every seed, writing the table as it grows."""
    measure, base = definitions.EXPERIMENTS[run.sweep].measure, Settings.stored(run.settings)
    variants = definitions.variants(run.sweep, base)
    steps = [(variant, base.seed + offset) for offset in range(run.seeds) for variant in variants]
    labels = [_label(variant, number, len(steps)) for number, (variant, _) in enumerate(steps, 1)]
    callback.plan(dict.fromkeys(labels, 1.0))
    folder = cache.folder(run, catalog)
    table: list[Row] = []
    for label, (variant, seed) in zip(labels, steps, strict=True):
        callback.progress(label, 0, 1)
        settings = base.changed(variant.changes | {"seed": seed})
        session = Session(device, folder, _Step(callback, label), checkpoints=False)
        rows = _measured(measure, Trial(catalog, settings, session, run.split, variant.x))
        table += [{"series": variant.series, "x": variant.x, "seed": seed} | row for row in rows]
        results.write(run, table)
        callback.progress(label, 1, 1)


def _label(variant: definitions.Variant, number: int, count: int) -> str:
    place = f" {variant.x:g}" if variant.x else ""
    return f"Model {number} of {count}: {variant.series}{place}"


def _measured(measure: str, trial: Trial) -> list[Row]:
    """A trial's rows, from the session's folder if an earlier sweep left them there."""
    has_photos = trial.catalog.manifest.has_photos
    revision = backbones.named(trial.settings.backbone).revision if has_photos else ""
    conditions = [trial.x, trial.split, trial.session.device.type, revision]
    key = formats.digest(measure, trial.settings.model_dump(), conditions)
    path = trial.session.folder / f"{key}.json"
    with suppress(OSError, formats.DamagedError):
        return formats.read(path)["rows"]
    rows = MEASURES[measure](trial)
    with suppress(OSError):
        formats.write(path, {"rows": rows})
    return rows
