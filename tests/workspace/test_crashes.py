"""A process is killed before each of its changes to the disk, in turn."""

import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from functools import partial
from itertools import count

import pytest
from helpers import swatch, write
from ranges import SMALL, Range, trained, write_items

import garmrec
from garmrec.catalog.catalog import Catalog
from garmrec.cli import main
from garmrec.errors import GarmrecError
from garmrec.jobs import catalogs as catalog_jobs
from garmrec.workspace import catalogs, runs
from garmrec.workspace.profiles import Profiles

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and SIGKILL")


#: The package imports these lazily, so each process would otherwise load them anew.
PRELOADED = [
    *("garmrec.jobs.worker", "garmrec.jobs.catalogs", "garmrec.jobs.undoing", "garmrec.cli"),
    *("garmrec.training.pipeline", "garmrec.recommender.trained", "garmrec.evaluation.headline"),
    *("garmrec.vision.decode", "garmrec.vision.cleaning", "pyarrow.parquet", "pyarrow.dataset"),
    *("torch._dynamo", "pytest"),
]
RENAMES = ("os.rename",)
CHANGES = (*RENAMES, "os.remove")


def die_at(point, home, work, events):
    changes = count()

    def hook(event, _):
        if event in events and next(changes) == point:
            os.kill(os.getpid(), signal.SIGKILL)

    os.environ["GARMREC_HOME"] = home
    sys.addaudithook(hook)
    work()


def exit_code(point, work, events=CHANGES):
    """Forked from a process that has imported everything, which saves seconds each time."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    home = os.environ["GARMREC_HOME"]
    process = context.Process(target=die_at, args=(point, home, work, events))
    process.start()
    process.join(120)
    return process.exitcode


def deaths(work, *, step=1, events=CHANGES):
    for point in count(0, step):
        if (code := exit_code(point, work, events)) == 0:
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
    states = [manifest, *(state for _, state in manifest.other_states())]
    needed = {"catalog.json", *(name for state in states for name in state.file_names)}
    assert {path.name for path in manifest.folder.iterdir()} == needed
    assert not list((home / "tmp").iterdir())


def shown(name):
    """How many tops a catalog has, and its run on show."""
    manifest = catalogs.manifest(name)
    return len(Catalog(manifest).rows("top")), runs.active_id(manifest)


def test_a_borrowed_model_goes_on_show_with_its_data_wherever_a_kill_falls(tmp_path):
    folder = write_items(tmp_path / "mine", {"t": ["top", 1, ""], "b": ["bottom", 2, ""]})
    seen = set()
    for _ in deaths(
        partial(garmrec.import_catalog, folder, "mine", borrow="sample"), events=RENAMES
    ):
        seen.add(is_there := "mine" in catalogs.names())
        if is_there:
            assert runs.answering(catalogs.manifest("mine")).has_model
            garmrec.delete_catalog("mine")
    assert seen == {False, True}

    before, seen = shown("mine"), set()
    write_items(folder, {"t": ["top", 1, ""], "u": ["top", 3, ""], "b": ["bottom", 2, ""]})
    work = partial(garmrec.import_catalog, folder, "mine", replace=True, borrow="sample")
    for _ in deaths(work, events=RENAMES):
        tops, run = shown("mine")
        seen.add((tops, run == before[1]))
        if tops == 2:
            garmrec.undo("mine")
        assert shown("mine") == before
    assert seen == {(1, True), (2, False)}


def test_an_undo_or_a_discard_killed_at_any_point_keeps_data_and_run_together(tmp_path):
    shop = Range(tmp_path / "shop")
    garmrec.import_catalog(shop.write(), "shop")
    old = (7, catalog_jobs.borrow_model("shop", "sample").id)
    garmrec.remove("shop", "t0")
    new, seen = (6, catalog_jobs.borrow_model("shop", "sample").id), []
    for point in deaths(partial(garmrec.undo, "shop")):
        seen.append((point, shown("shop")))
        if seen[-1][1] == old:
            garmrec.redo("shop")
    assert {found for _, found in seen} == {old, new}

    # A run that is chosen after the kill is not overruled by the commit that the kill cut short.
    garmrec.redo("shop")
    exit_code(next(point for point, found in seen if found == old), partial(garmrec.undo, "shop"))
    runs.activate(new[1])
    assert shown("shop") == (7, new[1])

    for _ in deaths(partial(garmrec.undo, "shop", discard=True), step=2):
        assert shown("shop") == (7, new[1])
        with suppress(GarmrecError):
            garmrec.undo(garmrec.redo("shop").name)
        assert shown("shop") == (7, new[1])
        if not catalogs.manifest("shop").steps:
            break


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
