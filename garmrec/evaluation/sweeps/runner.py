"""Carry out a sweep. Finished variants and stages are kept, so a repeat or a resume is quick."""

import shutil
from contextlib import suppress
from pathlib import Path

import torch

from garmrec import workspace
from garmrec.catalog.catalog import Catalog
from garmrec.evaluation.sweeps import experiments, results, steps
from garmrec.evaluation.sweeps.measures import MEASURES
from garmrec.evaluation.sweeps.trial import Row, Trial
from garmrec.settings import Settings
from garmrec.training import code_version
from garmrec.training.session import Callback, Session
from garmrec.vision import backbones
from garmrec.workspace import atomic, formats, runs
from garmrec.workspace.runs import Run


class _StepProgress(Callback):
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


def sweep(
    run: Run, own: list[steps.Step], catalog: Catalog, device: torch.device, callback: Callback
) -> None:
    """Do these steps, writing the table as it grows. Other processes may be doing the rest."""
    measure, base = experiments.EXPERIMENTS[run.sweep].measure, Settings.stored(run.settings)
    callback.plan({step.label: 1.0 for step in own})
    folder = _cache_folder(run, catalog)
    can_be_preempted = run.slurm is not None
    for step in own:
        callback.progress(step.label, 0, 1)
        variant, reporter = step.variant, _StepProgress(callback, step.label)
        settings = base.changed(variant.changes | {"seed": step.seed})
        session = Session(device, folder, reporter, checkpoints=can_be_preempted, shared=True)
        rows = _measured(measure, Trial(catalog, settings, session, run.split, variant.x))
        _drop_finished_checkpoints(folder)
        labels = {"series": variant.series, "x": variant.x, "seed": step.seed}
        with atomic.lock("records"):
            steps.keep(run, step, [labels | row for row in rows])
            results.write(run, steps.rows(run))
            callback.progress(step.label, 1, 1)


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


def _cache_folder(run: Run, catalog: Catalog) -> Path:
    """The folder for this code and this data. What other code or data left behind is removed."""
    root = workspace.folder("cache", "sweeps", catalog.manifest.uid)
    own = root / formats.digest(code_version.DIGEST, catalog.fingerprint, catalog.manifest.files)
    others = (other for other in runs.listed(catalog.manifest) if other.id != run.id)
    if not any(other.sweep and other.state == "running" for other in others):
        for stale in set(root.iterdir()) - {own}:
            with suppress(OSError):
                shutil.rmtree(stale) if stale.is_dir() else stale.unlink()
    return own


def _drop_finished_checkpoints(folder: Path) -> None:
    """A stage's last epoch is of no use once the stage itself is kept."""
    for checkpoint in folder.glob("*.epoch"):
        if checkpoint.with_suffix("").exists():
            checkpoint.unlink(missing_ok=True)
