"""Check what the user asked for, and make a run's record of it."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from garmrec import parts, presets, workspace
from garmrec.errors import GarmrecError
from garmrec.evaluation.sweeps import experiments
from garmrec.jobs import data_sets, placement
from garmrec.jobs.placement import Placement, Resources
from garmrec.settings import Settings
from garmrec.workspace import catalogs, runs
from garmrec.workspace.catalogs import Manifest
from garmrec.workspace.runs import Origin, Run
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
    manifest, changes = catalogs.manifest(catalog), changes or {}
    settings, every = _settings(preset, changes), parts.models()
    if settings.fit_valid and not manifest.has_photos:
        raise GarmrecError(
            "fit_valid does not go with a catalog of ids only, whose score is fitted on valid."
        )
    if models is not None and (not models or set(models) - set(every)):
        raise GarmrecError(f"Choose the models to train from: {', '.join(every)}.")
    require_outfits(manifest)
    base, chosen = "", [model for model in every if models is None or model in models]
    if len(chosen) < len(every):
        on_show = _run_to_copy_from(manifest)
        kept = Settings.stored(on_show.settings)
        base, settings = on_show.id, _over(kept, settings, chosen, asked=changes)
    place = placement.place(device, resources or Resources(), here=here)
    return replace(
        _record(preset, settings, place),
        name=(name or "").strip() or preset,
        catalog=manifest.uid,
        models=chosen,
        base=base,
        activate=activate,
    )


def get(
    data_set: str,
    *,
    source: str | Path | None = None,
    name: str | None = None,
    preset: str | None = None,
    changes: dict[str, Any] | None = None,
    device: str | None = None,
) -> Run:
    """A training that first gets its catalog, checked but not started.

    What is not given is as an unfinished one had it, or else the default. What is given, but
    would have no effect on a catalog that is there already, is refused.
    """
    wanted = data_sets.named(data_set)
    origin, earlier = (
        Origin(wanted.name, wanted.url, wanted.name),
        data_sets.unfinished(wanted.name),
    )
    if earlier and earlier.origin:
        origin = replace(earlier.origin, catalog=data_sets.catalog_name(earlier))
        preset, device = preset or earlier.preset, device or earlier.device
        changes = changes or differences(earlier)
    usual = origin
    origin = replace(
        usual,
        source=usual.source if source is None else data_sets.checked_source(str(source)),
        catalog=name or usual.catalog,
    )
    settings = _settings(preset or "default", changes or {})
    if catalog := data_sets.existing(origin):
        is_resumed = earlier is not None and origin == usual
        if source is not None and not is_resumed:
            _refuse_another_source(catalog, origin.source)
        if (preset or changes) and not is_resumed:
            _refuse_another_model(catalog, settings)
    place = placement.place(device or "auto", Resources())
    return replace(_record(preset or "default", settings, place), origin=origin)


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
    experiment = experiments.for_catalog(name, catalogs.manifest(catalog))
    if seeds is not None and not 1 <= seeds <= 20:
        raise GarmrecError("A sweep takes 1 to 20 seeds.")
    if split not in ("valid", "test"):
        raise GarmrecError("A sweep is judged on the valid or the test split.")
    split = "valid" if name == "folds" else split
    run = training(
        catalog,
        preset=preset,
        changes=changes,
        device=device,
        resources=resources,
        name=experiment.title,
        here=here,
    )
    if split == "valid" and run.settings["fit_valid"]:
        raise GarmrecError("fit_valid does not go with a sweep that is judged on the valid split.")
    return replace(run, sweep=name, split=split, seeds=seeds or experiment.seeds)


def require_outfits(catalog: Manifest) -> None:
    """Refuse a catalog that there is nothing to learn from."""
    if not catalog.counts["train"]:
        raise GarmrecError(
            f"The catalog {catalog.name!r} has no training outfits. It can borrow another "
            "catalog's model."
        )


def command(run: Run) -> str:
    """The command line that asks for the same."""
    words = ["garmrec", "sweep" if run.sweep else "train", catalogs.name_of(run.catalog)]
    words += [run.sweep, "--split", run.split, "--seeds", str(run.seeds)] if run.sweep else []
    words += ["--preset", run.preset, *placement.options(run)]
    if run.has_own_name:
        words += [f"--name={run.name}"]
    if run.base:
        words += ["--models", ",".join(run.models)]
    for name, value in differences(run).items():
        words += ["--set", f"{name}={str(value).lower() if isinstance(value, bool) else value}"]
    return shlex.join(words + ["--activate"] * run.activate)


def differences(run: Run) -> dict[str, Any]:
    """The run's settings that are not its preset's."""
    usual = presets.preset(run.preset).flat()
    return {name: v for name, v in Settings.stored(run.settings).flat().items() if v != usual[name]}


def _settings(preset: str, changes: dict[str, Any]) -> Settings:
    settings = presets.preset(preset).changed(changes)
    return settings.changed({"backbone": backbones.checked(settings.backbone)})


def _record(preset: str, settings: Settings, place: Placement) -> Run:
    """A training of all models, as yet without a catalog."""
    return Run(
        id=workspace.new_id(),
        name=preset,
        catalog="",
        preset=preset,
        settings=settings.model_dump(),
        models=list(parts.models()),
        **place._asdict(),
    )


def _refuse_another_source(catalog: Manifest, source: str) -> None:
    if source != data_sets.imported_from(catalog):
        raise GarmrecError(
            f"The catalog {catalog.name!r} is there already, so --from would not be read. Leave "
            "it out, give this copy another name (--name), or use `garmrec import --replace`."
        )


def _refuse_another_model(catalog: Manifest, settings: Settings) -> None:
    trained_with = [Settings.stored(run.settings) for run in runs.current_models(catalog)]
    if trained_with and settings not in trained_with:
        raise GarmrecError(
            f"The catalog {catalog.name!r} has a model already, with other settings. To train "
            f"another: garmrec train {shlex.quote(catalog.name)}"
        )


def _run_to_copy_from(manifest: Manifest) -> Run:
    if runs.active_id(manifest) is None:
        raise GarmrecError("A catalog's first run must train all the models.")
    on_show = runs.with_model(manifest)
    if not runs.is_current(on_show, manifest):
        raise GarmrecError(OTHER_DATA)
    return on_show


def _over(base: Settings, wanted: Settings, models: list[str], asked: Collection[str]) -> Settings:
    """The base's settings, with the wanted ones for what is trained anew.

    A setting that was `asked` for by name, and would stay the base's, is refused.
    """
    sections, kept, taken = {"seed", "ranking", *parts.of_models(models)}, base.flat(), {}
    for name, value in wanted.flat().items():
        if name.partition(".")[0] in sections:
            taken[name] = value
        elif name in asked and value != kept[name]:
            raise GarmrecError(
                f"The change of {name} would have no effect: a model that is copied from the run "
                f"on show was made with {kept[name]}. Choose that one too, or train all the models."
            )
    return base.changed(taken)
