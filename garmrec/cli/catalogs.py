"""The commands that make, change and move catalogs."""

import shlex
import sys
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any

from cyclopts import Parameter

from garmrec import progress
from garmrec.api import catalogs as api
from garmrec.cli import printing
from garmrec.cli.options import Json, Options, command
from garmrec.errors import GarmrecError
lazy from garmrec.jobs import undoing
lazy from garmrec.workspace import runs
lazy from garmrec.workspace.catalogs import Manifest


@command(
    "import",
    api.import_catalog,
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
def import_(options: Options, *, json: Json = False) -> None:
    with progress.terminal() as bar:
        made = api.import_catalog(**options, progress=bar)
    if json:
        printing.json_lines(
            [{"id": made.name, "layout": made.layout, **made.counts, **made.report}]
        )
        return
    if options["dry_run"]:
        print(f"Nothing was stored. This is what the import into {made.name!r} would report.")
    elif options["add"]:
        print(f"Added to {made.name!r}.")
    else:
        print(f"Read the {made.layout} layout into {made.name!r}.")
    printing.import_report(made.counts, made.report | {"notes": []})
    for line in (*made.report["notes"], *_mapping(made.report), *made.report.get("changes", ())):
        print(printing.plain(line))
    if options["dry_run"]:
        return
    if made.replaced and not options["add"]:
        print(f"To take the replace back: garmrec undo {shlex.quote(made.name)}")
    _print_next_step(made)


@command("undo", api.undo)
def undo(
    options: Options,
    *,
    discard: Annotated[bool, Parameter(help="Instead, remove the kept data for good.")] = False,
) -> None:
    one = undoing.latest(options["catalog"])
    if discard:
        undoing.discard(one)
        print(f"What the {one.action} of {one.name!r} had put aside is removed for good.")
        return
    restored = undoing.undo(one)
    print(f"Undid the {one.action} of {one.name!r}.")
    print(
        "{name!r} has {top:,} tops, {bottom:,} bottoms, {shoes:,} pairs of shoes and "
        "{outfits:,} outfits.".format(name=restored.name, **restored.counts)
    )
    if one.action == "replace":
        print(f"To have the other data again: garmrec undo {shlex.quote(restored.name)}")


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
