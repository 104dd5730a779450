"""Start and end the processes that jobs run in. They outlive whoever started them."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from garmrec import workspace


def workspace_variables() -> dict[str, str]:
    """What makes another Python find this package and this workspace."""
    package_root = str(Path(__file__).resolve().parents[2])
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), package_root]))
    return {"GARMREC_HOME": str(workspace.home()), "PYTHONPATH": path}


def environment() -> dict[str, str]:
    """A job's environment. Threads that spin while they wait would take the cores from the app."""
    return {"OMP_WAIT_POLICY": "PASSIVE", **os.environ, **workspace_variables()}


@contextmanager
def variables(changes: Mapping[str, str | None]) -> Iterator[None]:
    """Change the environment for a library that starts processes and takes none. None unsets."""

    def apply(values: Mapping[str, str | None]) -> None:
        for name, value in values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    before = {name: os.environ.get(name) for name in changes}
    apply(changes)
    try:
        yield
    finally:
        apply(before)


def spawn(module: str, argument: str, log: Path) -> int:
    """Run a module of this package on this workspace, and return the process's id."""
    # On Windows it gets a hidden console. With none at all, the Python that a virtual environment's
    # launcher starts would open a window of its own, and closing that would end the job.
    no_window = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    flags = no_window | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    with log.open("ab") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, argument],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=environment(),
            start_new_session=True,
            creationflags=flags,
        )
    threading.Thread(target=process.wait, daemon=True).start()  # so that it leaves no zombie
    return process.pid


def kill_family(process: psutil.Process) -> None:
    """End a process and all that it started."""
    family = []
    with suppress(psutil.Error):
        process.suspend()  # or it could start a child between the listing and the kill
        family = [process, *process.children(recursive=True)]
    for member in family:
        with suppress(psutil.Error):
            member.kill()  # psutil checks that the id has not been reused
