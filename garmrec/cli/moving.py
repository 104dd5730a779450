"""The commands `pack` and `unpack`."""

import shlex
import sys
from argparse import Namespace
from dataclasses import asdict

from garmrec import api, progress
from garmrec.cli import printing


def pack(options: Namespace) -> None:
    with progress.terminal() as bar:
        packed = api.pack(options.catalog, out=options.out, run=options.run, progress=bar)
    if options.json:
        printing.json_lines([asdict(packed) | {"file": str(packed.file)}])
        return
    print(printing.plain(packed.described()))
    for note in packed.notes:
        print(printing.plain(note), file=sys.stderr)
    command = shlex.join(["garmrec", "unpack", packed.file.name])
    print(printing.plain(f"On the other machine, run: {command}"))


def unpack(options: Namespace) -> None:
    with progress.terminal() as bar:
        unpacked = api.unpack(options.file, name=options.name, max_gb=options.max_gb, progress=bar)
    if options.json:
        printing.json_lines([asdict(unpacked)])
        return
    print(unpacked.described())
    if unpacked.packed_on_show and unpacked.packed_on_show == unpacked.on_show:
        print(f"The run {unpacked.on_show} is on show.")
    elif unpacked.packed_on_show:
        print(f"To show the pack's run: garmrec activate {shlex.quote(unpacked.packed_on_show)}")
