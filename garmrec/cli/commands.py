"""What each command does, `recommend`, `import` and `undo` aside."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any, TextIO

from garmrec import api, listing, progress
from garmrec.cli import printing
from garmrec.errors import GarmrecError
from garmrec.jobs import control, getting
from garmrec.jobs.placement import Resources
from garmrec.workspace import catalogs, runs
lazy from garmrec.evaluation import comparison, protocol
lazy from garmrec.evaluation.sweeps import results
lazy from garmrec.jobs import foreground, monitor, requests
lazy from garmrec.presets import preset
lazy from garmrec.report import board, verdicts
lazy from garmrec.settings import field_of


def serve(options: Namespace) -> None:
    api.serve(
        port=options.port,
        browser=not options.no_browser,
        share=options.share,
        address=options.address,
        public_url=options.public_url,
    )


def train(options: Namespace) -> None:
    with progress.terminal():  # finding the device loads torch
        request = requests.training(
            options.catalog,
            preset=options.preset,
            changes=_changes(options),
            models=options.models.split(",") if options.models else None,
            device=options.device,
            resources=_resources(options),
            name=options.name,
            activate=options.activate,
            here=not options.detach,
        )
    _start(request, options)


def sweep(options: Namespace) -> None:
    passed = {name: getattr(options, name) for name in ("preset", "device", "split", "seeds")}
    with progress.terminal():
        request = requests.sweep(
            options.catalog,
            options.experiment,
            changes=_changes(options),
            resources=_resources(options),
            here=not options.detach,
            **passed,
        )
    _start(request, options)


def resume(options: Namespace) -> None:
    if options.run in getting.DATA_SETS:
        raise GarmrecError(f"To go on with it, run: garmrec get {options.run}")
    resources = Resources(partition=options.partition, time=options.time, cpus=options.cpus)
    claim = partial(control.resume, options.run, resources=resources)
    _carry_out(claim, runs.get(options.run), options)


def cancel(options: Namespace) -> None:
    api.cancel(options.run)
    print(f"Cancelled {options.run}.")


def activate(options: Namespace) -> None:
    api.activate(options.run)
    print(f"{options.run} is now on show for {catalogs.name_of(runs.get(options.run).catalog)}.")


def evaluate(options: Namespace) -> None:
    names = ("run", "split", "against", "photos", "full")
    passed = {name: getattr(options, name) for name in names}
    with progress.terminal() as bar:
        scores = api.evaluate(
            options.catalog, settings=settings_of(options), progress=bar, **passed
        )
        method = api.load(options.catalog, run=options.run)
        cases = protocol.described(method, options.split, full=options.full)
    rows = [score._asdict() for score in scores]
    if options.json:
        printing.json_lines(rows)
        print(cases, file=sys.stderr)
    else:
        printing.scores(rows)
        print(f"{cases} Brackets are 95% intervals. --json prints every metric.")
    if options.against:
        _print_verdict(scores, options, sys.stderr if options.json else sys.stdout)
    manifest = catalogs.manifest(options.catalog)
    if manifest.drawn:
        print(
            "These garments are drawn and their users simulated: no evidence of real quality.",
            file=sys.stderr,
        )
    if not manifest.has_photos:
        print("This catalog has ids only. It cannot show pictures.", file=sys.stderr)


def _print_verdict(scores: list, options: Namespace, file: TextIO) -> None:
    methods = [api.load(options.catalog, run=run) for run in (options.run, options.against)]
    figures = comparison.paired(scores, protocol.name_of_other(methods[1]))
    ours, theirs = map(printing.plain, board.short_names(methods))
    changed = ", with the changed ranking," if options.set else ""
    if not figures:
        print(f"\n{ours} and {theirs} have no measure in common.", file=file)
        return
    between, after = verdicts.summary(figures)
    print(f"\n“{ours}”{changed} {between} “{theirs}” {after}", file=file)
    for figure in figures:
        print(f"- {verdicts.line(figure)}", file=file)


def list_(options: Namespace) -> None:
    catalog = options.catalog or "sample"
    listers: dict[str, Callable[[], list[dict[str, Any]]]] = {
        "catalogs": listing.list_catalogs,
        "tops": lambda: listing.list_tops(catalog),
        "items": lambda: listing.list_items(catalog),
        "outfits": lambda: listing.list_outfits(catalog),
        "baselines": lambda: listing.list_baselines(catalog),
        "users": lambda: listing.list_users(catalog),
        "runs": lambda: listing.list_runs(options.catalog),
    }
    with progress.terminal():
        rows = listers[options.what]()
    (printing.json_lines if options.json else printing.table)(rows)
    if options.what in ("catalogs", "runs"):
        for problem in catalogs.unreadable() if options.what == "catalogs" else runs.unreadable():
            print(printing.plain(f"Not listed: {problem}"), file=sys.stderr)


def settings(options: Namespace) -> None:
    values = preset(options.preset).flat()
    printing.table(
        [{"name": n, "value": v, "meaning": field_of(n).description} for n, v in values.items()]
    )


def _changes(options: Namespace) -> dict[str, Any]:
    changes = {name: v for name in ("epochs", "seed") if (v := getattr(options, name)) is not None}
    return changes | settings_of(options)


def _resources(options: Namespace) -> Resources:
    return Resources(options.gpus, options.on, options.partition, options.time, options.cpus)


def settings_of(options: Namespace) -> dict[str, Any]:
    """What `--set` gave, by name."""
    changes = {}
    for setting in options.set:
        name, equals, value = setting.partition("=")
        if not equals:
            raise GarmrecError(f"--set takes NAME=VALUE, not {setting!r}.")
        changes[name] = value
    return changes


def _start(request: runs.Run, options: Namespace) -> None:
    if request.device_note:
        print(request.device_note, file=sys.stderr)
    _carry_out(partial(control.start, request), request, options)


def _carry_out(claim: Callable[..., runs.Run], request: runs.Run, options: Namespace) -> None:
    as_json = getattr(options, "json", False)
    if options.detach:
        run_id = claim(here=False).id
        print(json.dumps({"id": run_id}) if as_json else run_id)
        return
    with progress.terminal() as bar:
        if request.slurm:
            run: runs.Run | None = _follow_on_slurm(claim(), bar)
        else:
            run = foreground.run_here(partial(claim, here=True), request.device, bar)
    if run:
        _report(run, as_json)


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
