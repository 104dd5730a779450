"""garmrec import and garmrec undo"""

import shlex
from argparse import Namespace
from contextlib import suppress

from garmrec import api, progress
from garmrec.cli import printing
from garmrec.errors import GarmrecError
from garmrec.store import runs
from garmrec.store.catalogs import Manifest

_OPTIONS = ("format", "replace", "add", "borrow", "encoding", "variant", "max_gb", "dry_run")


def import_(options: Namespace) -> None:
    passed = {name: getattr(options, name) for name in _OPTIONS}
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
    for line in (*made.report["notes"], *made.report.get("changes", ())):
        print(printing.plain(line))
    if options.dry_run:
        return
    if made.replaced and not options.add:
        print(f"To take the replace back: garmrec undo {shlex.quote(made.name)}")
    _print_next_step(made)


def undo(options: Namespace) -> None:
    from garmrec.jobs import undoing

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


def _print_next_step(made: Manifest) -> None:
    trained = False
    with suppress(GarmrecError):
        active = runs.answering(made)
        print(printing.plain(f"It is shown with: {active.name}"))
        trained = active.has_model and runs.is_current(active, made)
    if made.counts["outfits"] and not trained:
        print(f"Next: garmrec train {shlex.quote(made.name)}")
