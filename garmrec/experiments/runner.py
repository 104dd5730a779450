"""Carry out a sweep. Finished variants and stages are kept, so a repeat or a resume is quick."""

from contextlib import suppress

import torch

from garmrec.catalog.catalog import Catalog
from garmrec.experiments import results
from garmrec.experiments.bench import Bench, Row
from garmrec.experiments.definitions import EXPERIMENTS
from garmrec.experiments.measures import MEASURES
from garmrec.settings import Settings
from garmrec.store import formats, workspace
from garmrec.store.runs import Run
from garmrec.training.session import Callback, Session


class _Step(Callback):
    """Reports one variant's training as a step of the whole sweep."""

    def __init__(self, outer: Callback, label: str) -> None:
        self.outer, self.label = outer, label
        self.costs: dict[str, float] = {}
        self.furthest = 0.0

    def plan(self, seconds: dict[str, float]) -> None:
        self.costs = seconds

    def progress(self, stage: str, done: float, total: float) -> None:
        if stage in self.costs:
            before = sum(list(self.costs.values())[: list(self.costs).index(stage)])
            share = (before + self.costs[stage] * done / total) / sum(self.costs.values())
            self.furthest = max(self.furthest, 0.9 * share)
        self.outer.progress(self.label, self.furthest, 1)


def sweep(run: Run, catalog: Catalog, device: torch.device, callback: Callback) -> None:
    """Measure every variant with every seed, writing the table as it grows."""
    experiment, base = EXPERIMENTS[run.sweep], Settings.stored(run.settings)
    steps = [(v, base.seed + seed) for seed in range(run.seeds) for v in experiment.variants]
    labels = [
        f"Model {i} of {len(steps)}: {v.series}" + f" {v.x:g}" * bool(v.x)
        for i, (v, _) in enumerate(steps, 1)
    ]
    callback.plan(dict.fromkeys(labels, 1.0))
    shelf = workspace.folder("cache", "sweeps", catalog.manifest.uid)
    table: list[Row] = []
    for label, (variant, seed) in zip(labels, steps, strict=True):
        callback.progress(label, 0, 1)
        settings = base.changed(variant.changes | {"seed": seed})
        key = formats.digest(
            experiment.measure,
            settings.model_dump(),
            variant.x,
            run.split,
            catalog.manifest.files,
            catalog.fingerprint,
        )
        kept = shelf / f"{key}.json"
        rows = None
        with suppress(OSError, formats.DamagedError):
            rows = formats.read(kept)["rows"]
        if rows is None:
            session = Session(device, shelf, _Step(callback, label), checkpoints=False)
            rows = MEASURES[experiment.measure](
                Bench(catalog, settings, session, run.split, variant.x)
            )
            with suppress(OSError):
                formats.write(kept, {"rows": rows})
        table += [{"series": variant.series, "x": variant.x, "seed": seed} | row for row in rows]
        results.write(run, table)
        callback.progress(label, 1, 1)
