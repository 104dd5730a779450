"""A process is killed before each of its changes to the disk, in turn."""

import multiprocessing
import os
import signal
import sys
from functools import partial
from itertools import count

import pytest
from helpers import swatch, write
from ranges import SMALL, Range, trained

import garmrec
from garmrec.catalog.catalog import Catalog
from garmrec.cli import main
from garmrec.workspace import catalogs, runs
from garmrec.workspace.profiles import Profiles

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and SIGKILL")


def die_at(point, home, work):
    changes = count()

    def hook(event, _):
        if event in ("os.rename", "os.remove") and next(changes) == point:
            os.kill(os.getpid(), signal.SIGKILL)

    os.environ["GARMREC_HOME"] = home
    sys.addaudithook(hook)
    work()


def exit_code(point, work):
    """Forked from a process that has imported everything, which saves seconds each time."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["garmrec.jobs.work", "torch._dynamo", "pytest"])
    process = context.Process(target=die_at, args=(point, os.environ["GARMREC_HOME"], work))
    process.start()
    process.join(120)
    return process.exitcode


def deaths(work, *, step=1):
    for point in count(0, step):
        if (code := exit_code(point, work)) == 0:
            assert point > 0
            return
        assert code == -signal.SIGKILL
        yield point


def test_an_import_killed_at_any_point_leaves_the_old_catalog_or_the_new(tmp_path, home):
    for version in (1, 2):
        write(tmp_path / f"v{version}" / "a.jpg", swatch(version))
        write(
            tmp_path / f"v{version}" / "items.csv", "id,slot,image\nt,top,a.jpg\nb,bottom,a.jpg\n"
        )
        write(tmp_path / f"v{version}" / "outfits.csv", "outfit,item,user\n1,t,u\n1,b,u\n")
    garmrec.import_catalog(tmp_path / "v1", "range")
    seen = set()
    for _ in deaths(partial(garmrec.import_catalog, tmp_path / "v2", "range", replace=True)):
        catalog = Catalog.open("range")
        assert len(catalog.outfits) == 1
        seen.add(catalog.photo(0))
        garmrec.import_catalog(tmp_path / "v1", "range", replace=True)
    assert seen == {swatch(1), swatch(2)}
    manifest = catalogs.manifest("range")
    needed = {"catalog.json", *manifest.file_names, *manifest.previous.file_names}
    assert {path.name for path in manifest.folder.iterdir()} == needed
    assert not list((home / "tmp").iterdir())


def test_a_profile_save_killed_at_any_point_loses_nothing():
    profiles = Profiles("sample")
    key = profiles.rate(profiles.create("Mine").id, {"bottom": "b001"}, True).id
    for _ in deaths(partial(profiles.rate, key, {"bottom": "b002"}, False)):
        assert [p.opinion_of({"bottom": "b001"}) for p in profiles.all()] == [True]
    assert len(profiles.find(key).opinions) == 2


def test_a_training_killed_at_any_point_loses_nothing_and_resumes(tmp_path, home):
    garmrec.import_catalog(Range(tmp_path / "range").write(), "tiny")
    tiny = garmrec.load("tiny", run=trained("tiny").id)

    def stored():
        folders = (home / "catalogs", runs.get(tiny.run_id).folder)
        return {p: p.read_bytes() for f in folders for p in f.rglob("*") if p.is_file()}

    before, known, killed = stored(), {tiny.run_id}, []
    words = ["train", "tiny", "--preset=quick", "--epochs=1", "--device=cpu"]
    words += [f"--set={name}={value}" for name, value in SMALL.items()]
    # A write is a rename and a removal, so every second change is the next file.
    for _ in deaths(partial(main, words), step=2):
        assert stored() == before
        assert garmrec.load("tiny").run_id == tiny.run_id
        for run in runs.listed(tiny.catalog.manifest):
            assert run.state in ("failed", "done")
            killed += [run] * (run.id not in known and run.state == "failed")
            known.add(run.id)
    assert len(killed) > 15
    unbroken = (runs.listed(tiny.catalog.manifest)[0].folder / "weights.safetensors").read_bytes()
    for run in killed[::-4]:
        assert exit_code(-1, partial(main, ["resume", run.id])) == 0
        assert (run.folder / "weights.safetensors").read_bytes() == unbroken
