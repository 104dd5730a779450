"""garmrec import and garmrec undo"""

import shlex
from argparse import ArgumentTypeError, Namespace
from contextlib import suppress
from typing import Any

from garmrec import api, progress
from garmrec.cli import printing
from garmrec.errors import GarmrecError
from garmrec.workspace import runs
from garmrec.workspace.catalogs import Manifest
lazy from garmrec.jobs import undoing

_OPTIONS = ("format", "replace", "add", "borrow", "encoding", "variant", "max_gb", "dry_run")


def mapping_options(add: Any) -> None:
    """The options that say how a table of products is read."""
    pairs = {"action": "append", "default": [], "type": _pair}
    about = "which column is what, such as image=Foto; a dry run shows the proposal"
    add("--column", metavar="ROLE=HEADER", help=about, **pairs)
    about = "a product type's slot: top, bottom, shoes, none, or photo to go by each photo"
    add("--slot", metavar="TYPE=SLOT", help=about, **pairs)
    add("--site", default="", metavar="URL", help="the shop's address, to link to its products")


def import_(options: Namespace) -> None:
    passed = {name: getattr(options, name) for name in _OPTIONS}
    passed |= {"columns": dict(options.column), "slots": dict(options.slot), "site": options.site}
    with progress.terminal() as bar:
        made = api.import_catalog(options.source, options.name, progress=bar, **passed)
    if options.json:
        printing.json_lines(
            [{"id": made.name, "layout": made.layout, **made.counts, **made.report}]
        )
        return
    if options.dry_run:
        print(f"Nothing was stored. This is what the import into {made.name!r} would report.")
    elif options.add:
        print(f"Added to {made.name!r}.")
    else:
        print(f"Read the {made.layout} layout into {made.name!r}.")
    printing.import_report(made.counts, made.report | {"notes": []})
    for line in (*made.report["notes"], *_mapping(made.report), *made.report.get("changes", ())):
        print(printing.plain(line))
    if options.dry_run:
        return
    if made.replaced and not options.add:
        print(f"To take the replace back: garmrec undo {shlex.quote(made.name)}")
    _print_next_step(made)


def undo(options: Namespace) -> None:
    one = undoing.latest(options.catalog)
    if options.discard:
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


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} has no = between its two parts")
    return name.strip(), value.strip()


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
