"""The command line."""

import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from functools import partial

from cyclopts import CycloptsError

from garmrec.cli import answers, catalogs, printing, runs  # noqa: F401  (each adds its commands)
from garmrec.cli.options import app
from garmrec.errors import GarmrecError


def parse(words: Sequence[str]) -> Callable[[], int | None]:
    """The command that these words ask for, ready to be called. With none, that is `serve`."""
    is_bare = not words or (words[0].startswith("-") and words[0] not in app.help_flags)
    words = ["serve", *words] if is_bare else list(words)
    command, given, _ = app.parse_args(words, print_error=False, exit_on_error=False)
    return partial(command, *given.args, **given.kwargs)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. A mistake gets one plain message and a non-zero exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a caption's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return parse(sys.argv[1:] if arguments is None else arguments)() or 0
    except CycloptsError as error:
        usage = " ".join(["garmrec", *(error.command_chain or ()), "--help"])
        print(printing.plain(f"garmrec: {error} See `{usage}`."), file=sys.stderr)
        return 2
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
