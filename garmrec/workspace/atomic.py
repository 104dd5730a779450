"""Writes that appear whole or not at all."""

import errno
import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
lazy import fcntl

from filelock import FileLock, Timeout

from garmrec import workspace
from garmrec.errors import GarmrecError

#: Windows will not replace, move or delete a file that is open or mapped, nor a folder with one.
OPEN_FILES_BLOCK = sys.platform == "win32"
DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_PATIENCE_SECONDS = 5.0


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to; it takes the place of `path` if the block ends well."""
    if path.is_dir() or path.name in ("", ".."):
        raise GarmrecError(f"{str(path)!r} is a folder. Give the name of a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.part")
    try:
        yield draft
        flush(draft)
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_bytes(path: Path, data: bytes) -> None:
    """Write a file atomically."""
    with replacing(path) as draft:
        draft.write_bytes(data)


def move(source: Path, target: Path) -> None:
    """Rename a file or folder in one step. A file takes the place of one with that name."""
    patiently(lambda: source.replace(target))


def patiently[Result](action: Callable[[], Result]) -> Result:
    """Do something to a file. On Windows, wait for its readers or its replacing to finish.

    Over NFS, a file that another machine has just replaced is stale, and is tried again.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return action()
        except OSError as error:
            is_blocked = OPEN_FILES_BLOCK and isinstance(error, PermissionError)
            if not (is_blocked or error.errno == errno.ESTALE) or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def link_or_copy(source: Path, target: Path) -> None:
    """Give a file that never changes a second name, which outlives the first."""
    try:
        os.link(source, target)
    except OSError:  # some file systems have no hard links
        shutil.copyfile(source, target)


def flush(path: Path) -> None:
    """Wait until a file is on the disk."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def lock(name: str) -> FileLock:
    """A workspace-wide lock, which the system releases if its holder dies.

    Whoever needs both "records" and "catalogs" takes them in that order.
    """
    return FileLock(workspace.folder("locks") / f"{name}.lock", is_singleton=True)


def is_locked(path: Path) -> bool:
    """Whether a process on any machine holds this lock. Those who only ask do not count."""
    if sys.platform == "win32":
        return False
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder on the workspace's disk, removed afterwards or, after a crash, by the next use."""
    root = workspace.folder("tmp")
    with lock("scratch"):
        for abandoned in root.iterdir():
            _remove_if_unowned(abandoned)
        owned = root / secrets.token_hex(6)
        owner = FileLock(owned / "owner.lock", thread_local=False)
        (owned / "files").mkdir(parents=True)
        owner.acquire()
    try:
        yield owned / "files"
    finally:
        shutil.rmtree(owned / "files", ignore_errors=True)
        with lock("scratch"):
            owner.release()
            shutil.rmtree(owned, ignore_errors=True)


def remove_folder(path: Path) -> None:
    """Delete a folder so that it is never seen half deleted. This needs no room on the disk."""
    bin_ = workspace.folder("tmp") / secrets.token_hex(6)
    try:
        move(path, bin_)
    except PermissionError as error:
        raise GarmrecError(
            f"{path.name} cannot be deleted. Another program has one of its files open, or the "
            "workspace is read-only."
        ) from error
    shutil.rmtree(bin_, ignore_errors=True)  # what stays is removed with the next scratch folder


@contextmanager
def room(outcome: str) -> Iterator[None]:
    """Tell a full disk for what it is. The block's `outcome` is a word such as "imported"."""
    try:
        yield
    except OSError as error:
        if error.errno not in DISK_FULL:
            raise
        raise GarmrecError(
            f"The disk is full, so nothing was {outcome}. Free some space, or set GARMREC_HOME to "
            "a folder on another disk."
        ) from error


def _remove_if_unowned(path: Path) -> None:
    try:
        with FileLock(path / "owner.lock", timeout=0):
            pass
    except Timeout, OSError:
        return
    shutil.rmtree(path, ignore_errors=True)
