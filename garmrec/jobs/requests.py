"""Check what the user asked for, and make a run's record of it."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from garmrec import parts, presets, workspace
from garmrec.errors import GarmrecError
from garmrec.jobs import placement
from garmrec.jobs.placement import Resources
from garmrec.settings import Settings
from garmrec.workspace import catalogs, runs
from garmrec.workspace.catalogs import Manifest
from garmrec.workspace.runs import Run
lazy from garmrec.evaluation.sweeps import definitions
lazy from garmrec.vision import backbones

OTHER_DATA = "The model on show was trained on other outfits. Train all the models."


def training(
    catalog: str,
    *,
    preset: str = "default",
    changes: dict[str, Any] | None = None,
    models: Sequence[str] | None = None,
    device: str = "auto",
    resources: Resources | None = None,
    name: str | None = None,
    activate: bool = False,
    here: bool = False,
) -> Run:
    """A training, checked but not started.

    Args:
        catalog: The catalog's name.
        preset: The named settings to start from.
        changes: Settings that differ from the preset's, by dotted name.
        models: The words of `--models`. The other models are copied from the run on show.
        device: auto, cpu, cuda, cuda:N or mps.
        resources: How many GPUs, and whether on Slurm.
        name: What to call the run. By default it is called after the preset.
        activate: Whether its model goes on show when it is done.
        here: Whether this process will carry it out, and so may try the GPUs itself.
    """
    manifest = catalogs.manifest(catalog)
    settings = presets.preset(preset).changed(changes or {})
    settings = settings.changed({"backbone": backbones.checked(settings.backbone)})
    if not manifest.has_photos:  # the blend's weights are fitted on valid, so nothing else may be
        settings = settings.changed({"fit_valid": False})
    every = parts.models()
    chosen = [model for model in every if models is None or model in models]
    if models is not None and (not models or set(models) - set(every)):
        raise GarmrecError(f"Choose the models to train from: {', '.join(every)}.")
    if not manifest.counts["train"]:
        raise GarmrecError(
            f"The catalog {catalog!r} has no training outfits. It can borrow another "
            "catalog's model."
        )
    base = ""
    if len(chosen) < len(every):
        on_show = _run_to_copy_from(manifest)
        kept = Settings.stored(on_show.settings)
        if "backbone" in (changes or {}) and settings.backbone != kept.backbone:
            raise GarmrecError(
                f"The model on show has the backbone {kept.backbone}, and all models share one. "
                "To change it, train all the models."
            )
        base, settings = on_show.id, _over(kept, settings, chosen)
    place = placement.place(device, resources or Resources(), here=here)
    return Run(
        id=workspace.new_id(),
        name=(name or "").strip() or preset,
        catalog=manifest.uid,
        preset=preset,
        settings=settings.model_dump(),
        device=place.device,
        device_note=place.device_note,
        processes=place.processes,
        slurm=place.slurm,
        models=chosen,
        base=base,
        activate=activate,
    )


def sweep(
    catalog: str,
    name: str,
    *,
    preset: str = "default",
    changes: dict[str, Any] | None = None,
    device: str = "auto",
    resources: Resources | None = None,
    split: str = "valid",
    seeds: int | None = None,
    here: bool = False,
) -> Run:
    """An experiment, checked but not started.

    Args:
        catalog: The catalog's name.
        name: The experiment's name.
        preset: The named settings that each variant starts from.
        changes: Settings that differ from the preset's in every variant.
        device: auto, cpu, cuda, cuda:N or mps.
        resources: How many GPUs, and whether on Slurm.
        split: What the models are scored on. If it is valid, they do not train on it.
        seeds: How many seeds each variant is trained with. By default the experiment says.
        here: Whether this process will carry it out, and so may try the GPUs itself.
    """
    experiment = definitions.for_catalog(name, catalogs.manifest(catalog))
    if seeds is not None and not 1 <= seeds <= 20:
        raise GarmrecError("A sweep takes 1 to 20 seeds.")
    if split not in ("valid", "test"):
        raise GarmrecError("A sweep is judged on the valid or the test split.")
    split = "valid" if name == "folds" else split
    changes = (changes or {}) | ({"fit_valid": False} if split == "valid" else {})
    run = training(
        catalog,
        preset=preset,
        changes=changes,
        device=device,
        resources=resources,
        name=experiment.title,
        here=here,
    )
    return replace(run, sweep=name, split=split, seeds=seeds or experiment.seeds)


def command(run: Run) -> str:
    """The command line that asks for the same."""
    words = ["garmrec", "sweep" if run.sweep else "train", catalogs.name_of(run.catalog)]
    words += [run.sweep, "--split", run.split, "--seeds", str(run.seeds)] if run.sweep else []
    words += ["--preset", run.preset, *placement.options(run)]
    if run.base:
        words += ["--models", ",".join(run.models)]
    for name, value in differences(run).items():
        words += ["--set", f"{name}={str(value).lower() if isinstance(value, bool) else value}"]
    return shlex.join(words + ["--activate"] * run.activate)


def differences(run: Run) -> dict[str, Any]:
    """The run's settings that are not its preset's."""
    usual = presets.preset(run.preset).flat()
    return {name: v for name, v in Settings.stored(run.settings).flat().items() if v != usual[name]}


def _run_to_copy_from(manifest: Manifest) -> Run:
    if runs.active_id(manifest) is None:
        raise GarmrecError("A catalog's first run must train all the models.")
    on_show = runs.with_model(manifest)
    if not runs.is_current(on_show, manifest):
        raise GarmrecError(OTHER_DATA)
    return on_show


def _over(base: Settings, wanted: Settings, models: list[str]) -> Settings:
    """The base's settings, with the wanted ones for what is trained anew."""
    sections = {"seed", "ranking", *parts.of_models(models)}
    return base.changed({n: v for n, v in wanted.flat().items() if n.partition(".")[0] in sections})
