"""The command line."""

import io
import os
import signal
import sys
from collections.abc import Sequence

from garmrec.cli import parser
from garmrec.errors import GarmrecError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. A mistake gets one plain message and a non-zero exit."""
    options = parser.parse(list(sys.argv[1:] if arguments is None else arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a caption's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return options.command(options) or 0
    except GarmrecError as error:
        print(f"garmrec: {error}", file=sys.stderr)
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(
            f"garmrec: {error.strerror or error}: {error.filename or 'the workspace'}",
            file=sys.stderr,
        )
    except KeyboardInterrupt:
        print("garmrec: Stopped. Everything stored before is as it was.", file=sys.stderr)
        return 130
    return 1
