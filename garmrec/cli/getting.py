"""garmrec get"""

import shlex
import sys
from argparse import Namespace
from typing import Any

from garmrec import api, progress
from garmrec.cli import commands, printing
from garmrec.jobs import getting
from garmrec.workspace import catalogs


def options_of_get(add: Any) -> None:
    """The words of the command."""
    add("data_set", metavar="mango", help="Mango's 2023 datathon")
    add("--from", dest="source", metavar="URL", help="another address, or the path of a copy")
    add("--name", help="what to call the catalog (default: mango)")
    add("--preset", help="as for `garmrec train`, like the next three")
    add("--epochs", type=int)
    add("--set", action="append", default=[], metavar="NAME=VALUE")
    add("--device")
    add("--detach", action="store_true", help="run in the background")
    add("--no-open", action="store_true", help="do not open the app afterwards")


def get(options: Namespace) -> int:
    data_set = getting.data_set(options.data_set)
    print(data_set.about, file=sys.stderr)
    try:
        with progress.terminal() as bar:
            job = api.get(
                data_set.name,
                source=options.source,
                name=options.name,
                preset=options.preset,
                epochs=options.epochs,
                settings=commands.settings_of(options),
                device=options.device,
                detach=options.detach,
                progress=bar,
            )
    except KeyboardInterrupt:
        print(f"garmrec: Stopped. To go on: garmrec get {data_set.name}", file=sys.stderr)
        return 130
    if options.detach:
        print(
            f"It goes on in the background. `garmrec get {data_set.name}` follows it, and "
            f"`garmrec cancel {data_set.name}` stops it."
        )
        return 0
    made = catalogs.manifest(job.catalog)
    printing.import_report(made.counts, {"skipped": [], "notes": []})
    print(f"The catalog {shlex.quote(made.name)} is trained and ready.")
    # The app runs until it is stopped, which a script would wait for in vain.
    if sys.stdout.isatty() and not options.no_open:
        api.serve()
    else:
        print("To open it: garmrec")
    return 0
