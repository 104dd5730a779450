"""The commands that make, change and move catalogs."""

import shlex
import sys
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

from cyclopts import Parameter

from garmrec import progress
from garmrec.api import catalogs as api
from garmrec.cli import printing
from garmrec.cli.options import Json, Options, command
from garmrec.errors import GarmrecError
lazy from garmrec.workspace import catalogs, runs
lazy from garmrec.workspace.catalogs import Manifest

Yes = Annotated[bool, Parameter(help="Do not ask before something is lost for good.")]


@command(
    "import",
    api.import_catalog,
    without=["confirm"],
    name=Parameter(name="--name"),
    columns=Parameter(
        name="--column",
        metavar="ROLE=HEADER",
        help="Which column is what, such as image=Foto. A dry run shows the proposal.",
    ),
    slots=Parameter(
        name="--slot",
        metavar="TYPE=SLOT",
        help="A product type's slot: top, bottom, shoes, none, or photo to go by each photo.",
    ),
)
def import_(options: Options, *, yes: Yes = False, json: Json = False) -> None:
    with progress.terminal() as bar:
        made = api.import_catalog(**options, confirm=partial(_confirm, yes), progress=bar)
    if json:
        _print_json(made)
        return
    if options["dry_run"]:
        print(f"Nothing was stored. This is what the import into {made.name!r} would report.")
    elif options["add"]:
        print(f"Added to {made.name!r}.")
    else:
        print(f"Read the {made.layout} layout into {made.name!r}.")
    printing.import_report(made.counts, made.report | {"notes": []})
    for line in (*made.report["notes"], *_mapping(made.report)):
        print(printing.plain(line))
    if "changes" in made.report:
        _print_change(made, dry_run=options["dry_run"])
    if not options["dry_run"]:
        _print_next_step(made)


@command("remove", api.remove, without=["confirm"])
def remove(options: Options, *, yes: Yes = False, json: Json = False) -> None:
    made = api.remove(**options, confirm=partial(_confirm, yes))
    if json:
        _print_json(made)
        return
    left = "Nothing was removed. It would leave" if options["dry_run"] else f"{made.name!r} now has"
    print(f"{left} {catalogs.summary(made.counts)}")
    _print_change(made, dry_run=options["dry_run"])


@command("undo", api.undo, without=["confirm"])
def undo(options: Options, *, yes: Yes = False, json: Json = False) -> None:
    made = api.undo(**options, confirm=partial(_confirm, yes))
    if json:
        _print_json(made)
    elif options["discard"]:
        print(f"What was kept to undo the changes of {made.name!r} is removed for good.")
    else:
        _print_step("Undid", made)
        if made.report["action"] != "delete":
            print(f"To have it again: garmrec redo {shlex.quote(made.name)}")


@command("redo", api.redo)
def redo(options: Options, *, json: Json = False) -> None:
    made = api.redo(**options)
    _print_json(made) if json else _print_step("Redid", made)


@command("pack", api.pack)
def pack(options: Options, *, json: Json = False) -> None:
    with progress.terminal() as bar:
        packed = api.pack(**options, progress=bar)
    if json:
        printing.json_lines([asdict(packed) | {"file": str(packed.file)}])
        return
    print(printing.plain(packed.described()))
    for note in packed.notes:
        print(printing.plain(note), file=sys.stderr)
    words = shlex.join(["garmrec", "unpack", packed.file.name])
    print(printing.plain(f"On the other machine, run: {words}"))


@command("unpack", api.unpack)
def unpack(options: Options, *, json: Json = False) -> None:
    with progress.terminal() as bar:
        unpacked = api.unpack(**options, progress=bar)
    if json:
        printing.json_lines([asdict(unpacked)])
        return
    print(unpacked.described())
    if unpacked.packed_on_show and unpacked.packed_on_show == unpacked.on_show:
        print(f"The run {unpacked.on_show} is on show.")
    elif unpacked.packed_on_show:
        print(f"To show the pack's run: garmrec activate {shlex.quote(unpacked.packed_on_show)}")


def _confirm(yes: bool, lost: list[str]) -> None:
    """A person is asked. A script, which nobody could answer, is only told."""
    print("This will be lost for good:", file=sys.stderr)
    for line in lost:
        print(printing.plain(f"  {line}"), file=sys.stderr)
    if not yes and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().casefold() not in ("y", "yes"):
            raise GarmrecError("Nothing was changed.")


def _print_json(made: Manifest) -> None:
    printing.json_lines([{"id": made.name, "layout": made.layout, **made.counts, **made.report}])


def _print_change(made: Manifest, *, dry_run: bool) -> None:
    for line in made.report["changes"]:
        print(printing.plain(line))
    if dry_run:
        for line in made.report["lost"]:
            print(printing.plain(f"This would be lost for good: {line}"))
    elif made.to_undo and made.to_undo.changes == made.report["changes"]:
        print(f"To take it back: garmrec undo {shlex.quote(made.name)}")


def _print_step(verb: str, made: Manifest) -> None:
    print(f"{verb} the {made.report['action']} of {made.name!r}.")
    for line in made.report["changes"]:
        print(printing.plain(f"  {line}"))
    print(f"{made.name!r} has {catalogs.summary(made.counts)}")


def _mapping(report: dict[str, Any]) -> list[str]:
    """Which column was taken for what, and where each product type went."""
    if "columns" not in report:
        return []
    lines = ["Columns (correct one with --column ROLE=HEADER):"]
    lines += [f"  {role:12} {header}" for role, header in report["columns"].items()]
    lines.append("Product types (correct one with --slot TYPE=SLOT):")
    for name, counts in sorted(report["types"].items()):
        went = ", ".join(f"{count:,} {slot}" for slot, count in counts.items())
        lines.append(f"  {name}: {went or 'no usable photo'}")
    return lines


def _print_next_step(made: Manifest) -> None:
    trained = False
    with suppress(GarmrecError):
        active = runs.answering(made)
        print(printing.plain(f"It is shown with: {active.name}"))
        trained = active.has_model and runs.is_current(active, made)
    if made.counts["outfits"] and not trained:
        print(f"Next: garmrec train {shlex.quote(made.name)}")
