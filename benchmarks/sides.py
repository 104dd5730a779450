"""The release and today's code side by side, each with a workspace that is kept between calls."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from driving import Server

from benchmarks.figures import shown
from benchmarks.generate import generate

ROOT = Path(__file__).resolve().parent.parent
#: The commit of release 0.1.
RELEASE = "2f98252"
CATALOG = "big"


class Timing(NamedTuple):
    seconds: float
    cpu: float

    def __str__(self):
        return f"{shown(self.seconds)} (CPU {shown(self.cpu)})"


@dataclass(frozen=True)
class Side:
    """A source tree and a workspace."""

    source: Path
    home: Path

    def run(self, *commands):
        """Run garmrec with each list of words in turn."""
        began, before = time.perf_counter(), os.times()
        for words in commands:
            subprocess.run(
                [sys.executable, "-m", "garmrec", *map(str, words)],
                cwd=self.source,
                env=os.environ | {"PYTHONPATH": str(self.source), "GARMREC_HOME": str(self.home)},
                stdout=subprocess.DEVNULL,
                check=True,
            )
        after = os.times()
        cpu = [own.children_user + own.children_system for own in (before, after)]
        return Timing(time.perf_counter() - began, cpu[1] - cpu[0])

    @contextmanager
    def serving(self):
        with mock.patch.dict(os.environ, PYTHONPATH=str(self.source)):
            server = Server(self.home)
        try:
            yield server
        finally:
            assert "Traceback" not in server.stop(), server.printed

    @contextmanager
    def spare(self, *, empty=False):
        """The same side on a copy of its workspace, so that every first time is one."""
        self.home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.home.parent) as folder:
            if not empty:
                shutil.copytree(self.home, folder, dirs_exist_ok=True)
            yield replace(self, home=Path(folder))


def both(work):
    """The release's side and today's. The release is taken from git."""
    source = work / "then" / "source"
    if not source.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        with _completing(source) as draft, tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(draft, filter="data")
    return Side(source, work / "then" / "home"), Side(ROOT, work / "now" / "home")


def with_large_catalog(work):
    """Both sides, with the generated items imported and trained. Finished steps are skipped."""
    items, sides = work / "items", both(work)
    if not items.exists():
        with _completing(items) as draft:
            generate(draft, 1)
    for side in sides:
        if not (side.home / "catalogs" / CATALOG).exists():
            side.run(["import", items, "--name", CATALOG])
        if not any(side.home.glob("active/*.json")):
            side.run(["train", CATALOG, "--preset=quick", "--epochs=2", "--activate"])
    return sides


@contextmanager
def _completing(folder):
    """A folder that gets its name only once it is filled."""
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    yield draft
    draft.rename(folder)
