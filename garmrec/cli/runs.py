"""The commands that start, stop and choose runs."""

import shlex
import sys
from collections.abc import Callable
from dataclasses import asdict, fields
from functools import partial
from json import dumps
from typing import Annotated

from cyclopts import Parameter
lazy import torch

from garmrec import progress
from garmrec.api import runs as api
from garmrec.api.answers import serve
from garmrec.cli import printing
from garmrec.cli.options import Json, Options, command
lazy from garmrec import devices, presets
lazy from garmrec.evaluation.sweeps import results
lazy from garmrec.jobs import control, data_sets, monitor, requests
lazy from garmrec.jobs.placement import Resources
lazy from garmrec.settings import field_of
lazy from garmrec.workspace import catalogs, runs


@command("train", api.train)
def train(options: Options) -> None:
    """Train a catalog's models."""
    if options["models"]:
        options["models"] = ",".join(options["models"]).split(",")
    _start(partial(requests.training, options.pop("catalog")), options, json=False)


@command("sweep", api.sweep)
def sweep(options: Options, *, json: Json = False) -> None:
    """Run an experiment for the Experiments page."""
    _start(partial(requests.sweep, options.pop("catalog"), options.pop("name")), options, json=json)


@command("resume", api.resume)
def resume(options: Options) -> None:
    run, detach = data_sets.run_id(options.pop("run")), options.pop("detach")
    claim = partial(control.resume, run, resources=Resources(**options))
    _carry_out(claim, runs.get(run), detach=detach, json=False)


@command("cancel", api.cancel)
def cancel(options: Options) -> None:
    api.cancel(**options)
    print(f"Cancelled {options['run']}.")


@command("activate", api.activate)
def activate(options: Options) -> None:
    api.activate(**options)
    run = runs.get(options["run"])
    print(f"{run.id} is now on show for {catalogs.name_of(run.catalog)}.")


@command("get", api.get, source=Parameter(name="--from"))
def get(
    options: Options,
    *,
    no_open: Annotated[bool, Parameter(help="Do not open the app afterwards.")] = False,
) -> int:
    data_set = data_sets.named(options["data_set"])
    print(data_set.about, file=sys.stderr)
    try:
        with progress.terminal() as bar:
            job = api.get(**options, progress=bar)
    except KeyboardInterrupt:
        print(f"garmrec: Stopped. To go on: garmrec get {data_set.name}", file=sys.stderr)
        return 130
    if job.state != "done":
        print(
            f"It goes on in the background. `garmrec get {data_set.name}` follows it, and "
            f"`garmrec cancel {data_set.name}` stops it."
        )
        return 0
    made = catalogs.manifest(job.catalog)
    printing.import_report(made.counts, {"skipped": [], "notes": []})
    print(f"The catalog {shlex.quote(made.name)} is trained and ready.")
    # The app runs until it is stopped, which a script would wait for in vain.
    if sys.stdout.isatty() and not no_open:
        serve()
    else:
        print("To open it: garmrec")
    return 0


@command("doctor", api.doctor)
def doctor(options: Options, *, json: Json = False) -> int:
    """List the devices, and try a tiny training on each. Exit with 1 if a usable one fails."""
    with progress.terminal() as bar:
        findings = api.doctor(progress=bar)
    status = int(any(finding.tried and finding.problem for finding in findings))
    if json:
        printing.json_lines(map(asdict, findings))
        return status
    print(f"torch {torch.__version__}")
    for finding in findings:
        if not finding.tried:
            result = f"cannot be used. {finding.problem}"
        elif finding.problem:
            result = f"failed to train. {finding.problem}"
        else:
            free = f"{finding.free_bytes / 1024**3:.0f} GB free"
            result = f"trained and answered in {finding.seconds:.1f} s, and has {free}."
        print(printing.plain(f"{finding.device} ({finding.name}) {result}"))
    if len(findings) == 1:
        print(f"There is no GPU to use. {devices.why_no_gpu()}")
    print(f"--device auto takes {next(finding.device for finding in findings if finding.auto)}.")
    return status


@command("settings")
def settings(options: Options, *, preset: str = "default") -> None:
    """List a preset's settings."""
    values = presets.preset(preset).flat()
    printing.table(
        [{"name": n, "value": v, "meaning": field_of(n).description} for n, v in values.items()]
    )


def _start(make_request: Callable[..., runs.Run], options: Options, *, json: bool) -> None:
    detach = options.pop("detach")
    shorthands = {name: options.pop(name) for name in ("epochs", "seed")}
    changes = api.changes_of(options.pop("settings"), **shorthands)
    resources = Resources(**{field.name: options.pop(field.name) for field in fields(Resources)})
    with progress.terminal():  # finding the device loads torch
        request = make_request(**options, changes=changes, resources=resources, here=not detach)
    if request.device_note:
        print(request.device_note, file=sys.stderr)
    _carry_out(partial(control.start, request), request, detach=detach, json=json)


def _carry_out(
    claim: Callable[..., runs.Run], request: runs.Run, *, detach: bool, json: bool
) -> None:
    if detach:
        run_id = claim(here=False).id
        print(dumps({"id": run_id}) if json else run_id)
        return
    with progress.terminal() as bar:
        if request.slurm:
            run: runs.Run | None = _follow_on_slurm(claim(), bar)
        else:
            run = control.run_here(partial(claim, here=True), request.device, bar)
    if run:
        _report(run, json)


def _follow_on_slurm(run: runs.Run, bar: progress.Progress) -> runs.Run:
    if run.slurm:
        said = f"Run {run.id} on {run.where}: {run.slurm.summary}. Ctrl-C cancels it."
        print(said, file=sys.stderr)
    return control.follow(run.id, bar)


def _report(run: runs.Run, as_json: bool) -> None:
    if run.sweep:
        if as_json:
            printing.json_lines(results.records(results.read(run)))
        else:
            printing.scores(results.for_terminal(run))
        return
    name = catalogs.name_of(run.catalog)
    print(f"The run {run.id} finished in {run.seconds:.0f} s on {run.where}.")
    if sizes := [
        point for point in monitor.curves(run).get("memory", []) if point["name"] == "entries"
    ]:
        print(f"Its memory holds {sizes[-1]['y']:,} of {sizes[-1]['x']:,} pairs.")
    shown = runs.active_id(catalogs.manifest(name)) == run.id
    print(f"{name} is shown with it." if shown else f"To show it: garmrec activate {run.id}")
