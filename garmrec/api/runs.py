"""Starting, stopping and choosing runs."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from garmrec.progress import Progress, silent
lazy from garmrec.jobs import control, data_sets, placement, requests
lazy from garmrec.jobs.doctor import Finding, examine
lazy from garmrec.workspace import catalogs, runs


def get(
    data_set: str,
    *,
    source: str | Path | None = None,
    name: str | None = None,
    preset: str | None = None,
    epochs: int | None = None,
    settings: dict[str, Any] | None = None,
    device: str | None = None,
    detach: bool = False,
    progress: Progress = silent,
) -> data_sets.Outcome:
    """Download a public data set from its publisher, import it, and train on it.

    Calling it again follows the job, or resumes it with the options that it had. Options that
    a running job or an existing catalog cannot take are refused.

    Args:
        data_set: `mango`.
        source: Another address of its archive, or the path of a copy.
        name: What to call the catalog. By default, as the data set.
        preset: As for `train`, like `epochs`, `settings` and `device`.
        detach: Return at once. `cancel("mango")` stops the job.
        progress: Is called with a label, the work done and the total, which is 0 if unknown.

    Returns:
        The job, with its `state`, the name of its `catalog` and the id of its `run`.
    """
    request = requests.get(
        data_set,
        source=source,
        name=name,
        preset=preset,
        changes=changes_of(settings, epochs=epochs),
        device=device,
    )
    run = _followed(control.get(request), detach, progress)
    return data_sets.Outcome(run.state, data_sets.catalog_name(run), run.id)


def train(
    catalog: str,
    *,
    preset: str = "default",
    epochs: int | None = None,
    seed: int | None = None,
    settings: dict[str, Any] | None = None,
    models: Sequence[str] | None = None,
    device: str = "auto",
    gpus: int | None = None,
    on: Literal["local", "slurm"] = "local",
    partition: str | None = None,
    time: str | int | None = None,
    cpus: int | None = None,
    gpu_type: str | None = None,
    name: str | None = None,
    activate: bool = False,
    detach: bool = False,
    progress: Progress = silent,
) -> runs.Run:
    """Train a catalog's models in a process of its own, and return the run.

    Args:
        catalog: The catalog's name.
        preset: A named set of settings: `default`, `quick`, `paper`, `paper-alexnet` or `finetune`.
        epochs: How many passes each model makes. By default, the preset's.
        seed: That of the training. It never changes the split.
        settings: Changes to the preset, such as `{"fhn.bits": 64}`.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        gpus: How many GPUs train together. With the device `cpu`, how many processes.
        on: `local`, or `slurm` to send the run to the cluster.
        partition: Slurm's partition. Like `gpus` and `time`, it is remembered for the next job.
        time: Slurm's time limit, in minutes or as text such as `"4h"`.
        cpus: The cores that Slurm gives to each process.
        gpu_type: The type of GPU that Slurm gives, such as `a100`. By default, any.
        models: Train only some of mann, mf and fhn, and copy the others from the run on show.
        name: What to call the run. By default, the preset's name.
        activate: Put the run on show when it is done. A catalog's first model goes on show anyway.
        detach: Return at once, and leave the run going.
        progress: Is called with a label, the work done and the total.
    """
    request = requests.training(
        catalog,
        preset=preset,
        changes=changes_of(settings, epochs=epochs, seed=seed),
        models=models,
        device=device,
        resources=placement.Resources(gpus, on, partition, time, cpus, gpu_type),
        name=name,
        activate=activate,
    )
    return _followed(control.start(request), detach, progress)


def sweep(
    catalog: str,
    name: str,
    *,
    preset: str = "default",
    epochs: int | None = None,
    seed: int | None = None,
    settings: dict[str, Any] | None = None,
    device: str = "auto",
    gpus: int | None = None,
    on: Literal["local", "slurm"] = "local",
    partition: str | None = None,
    time: str | int | None = None,
    cpus: int | None = None,
    gpu_type: str | None = None,
    split: Literal["valid", "test"] = "valid",
    seeds: int | None = None,
    detach: bool = False,
    progress: Progress = silent,
) -> runs.Run:
    """Run an experiment in a process of its own, and return the run.

    Args:
        catalog: The catalog's name.
        name: ranking, memory, bits, fhn, mann, rivals, backbones, likes or folds.
        preset: A named set of settings: `default`, `quick`, `paper`, `paper-alexnet` or `finetune`.
        epochs: How many passes each model makes. By default, the preset's.
        seed: That of the training. It never changes the split.
        settings: Changes to the preset, such as `{"fhn.bits": 64}`.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        gpus: How many variants train side by side, on a GPU each. On Slurm, in each array task.
        on: `local`, or `slurm` for a job array.
        partition: Slurm's partition. Like `gpus` and `time`, it is remembered for the next job.
        time: Slurm's time limit, in minutes or as text such as `"4h"`.
        cpus: The cores that Slurm gives to each process.
        gpu_type: The type of GPU that Slurm gives, such as `a100`. By default, any.
        split: The split that the variants are judged on, `valid` or `test`.
        seeds: How often each variant is trained. By default, the experiment's own number.
        detach: Return at once, and leave the run going.
        progress: Is called with a label, the work done and the total.
    """
    request = requests.sweep(
        catalog,
        name,
        preset=preset,
        changes=changes_of(settings, epochs=epochs, seed=seed),
        device=device,
        resources=placement.Resources(gpus, on, partition, time, cpus, gpu_type),
        split=split,
        seeds=seeds,
    )
    return _followed(control.start(request), detach, progress)


def doctor(*, progress: Progress = silent) -> list[Finding]:
    """Train a tiny model on each device in this process, and say why any cannot be used.

    Args:
        progress: Is called with a label, the work done and the total.

    Returns:
        A finding for each device. Its `problem` is empty if the device trained and answered.
    """
    return examine(progress)


def resume(
    run: str,
    *,
    partition: str | None = None,
    time: str | int | None = None,
    cpus: int | None = None,
    gpu_type: str | None = None,
    detach: bool = False,
    progress: Progress = silent,
) -> runs.Run:
    """Go on with a failed or cancelled run from its last epoch.

    Args:
        run: The run's id, or the name of the data set that it gets.
        partition: For a run on Slurm, another partition. So too `time`, `cpus` and `gpu_type`.
        detach: Return at once, and leave the run going.
        progress: Is called with a label, the work done and the total.
    """
    resources = placement.Resources(partition=partition, time=time, cpus=cpus, gpu_type=gpu_type)
    return _followed(control.resume(data_sets.run_id(run), resources=resources), detach, progress)


def cancel(run: str) -> runs.Run:
    """End a queued or running run or, given a data set's name, the job that gets it."""
    return control.cancel(data_sets.run_id(run))


def activate(run: str) -> None:
    """Put a finished run on show, so that its catalog opens with it."""
    runs.activate(run)


def changes_of(settings: dict[str, Any] | None, **shorthands: int | None) -> dict[str, Any]:
    """The settings, with those that have an option of their own."""
    return {name: v for name, v in shorthands.items() if v is not None} | (settings or {})


def _followed(run: runs.Run, detach: bool, progress: Progress) -> runs.Run:
    return run if detach else control.follow(run.id, progress)


def list_runs(catalog: str | None = None) -> list[dict[str, Any]]:
    """The runs of one catalog or of all, newest first. A `current` one is of its present data."""
    manifests = [catalogs.manifest(catalog)] if catalog else catalogs.listed()
    return [
        {
            "id": run.id,
            "catalog": manifest.name,
            "name": run.name,
            "kind": run.type,
            "state": run.state,
            "active": run.id == runs.active_id(manifest),
            "current": runs.is_current(run, manifest),
            "device": run.device,
            **({"processes": run.processes} if run.processes > 1 else {}),
            **({"slurm_job": run.slurm.id} if run.slurm else {}),
            **({"reason": run.slurm.reason} if run.slurm and run.state == "queued" else {}),
            "progress": round(run.progress, 3),
            "seconds": round(run.seconds),
            **(
                {"pid": run.pid, "stage": run.stage, "seconds_left": run.seconds_left}
                if run.live
                else {}
            ),
            **({"error": run.error} if run.error else {}),
        }
        for manifest in manifests
        for run in runs.listed(manifest)
    ]
