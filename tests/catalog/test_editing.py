"""Replacing, adding, moving, renaming, deleting and undoing, and all that must outlast them."""

import zipfile
from dataclasses import asdict, replace

import pytest
from helpers import ROOT, swatch, write, write_csv
from ranges import SMALL, Range, queued, trained, write_items

import garmrec
from garmrec.catalog import editing
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.importers.options import Choices
from garmrec.cli import main
from garmrec.errors import GarmrecError
from garmrec.evaluation.sweeps import results
from garmrec.jobs import catalogs as catalog_jobs
from garmrec.jobs import control, requests, undoing, worker
from garmrec.workspace import catalogs, runs
from garmrec.workspace.profiles import Profiles


@pytest.fixture
def shop(tmp_path):
    shop = Range(tmp_path / "shop")
    garmrec.import_catalog(shop.write(), "shop")
    return shop


def replaced(shop, name="shop", **options):
    return garmrec.import_catalog(shop.write(), name, replace=True, **options)


def added(folder, items):
    return garmrec.import_catalog(write_items(folder, items), "shop", add=True)


def test_captions_and_the_order_of_rows_change_no_figure(shop):
    run = trained("shop")
    before = garmrec.evaluate("shop")
    shop.items = dict(reversed(shop.items.items()))
    shop.items["t0"][2] = "A better caption"
    shop.outfits.reverse()
    assert "stay valid" in replaced(shop).report["changes"][-1]
    assert Catalog.open("shop").caption(0) == "A better caption"
    assert garmrec.evaluate("shop") == before
    assert trained("shop", models=["fhn"]).base == run.id


def sweep_of_format_1(run, run_id, **changes):
    record = asdict(replace(run, id=run_id, sweep="bits", state="done", **changes))
    del record["fingerprint"]
    write(runs.folder_of(run_id) / "run.json", record | {"format": 1})
    return runs.get(run_id)


def test_runs_of_format_1_know_their_data(home, tmp_path):
    zipfile.ZipFile(ROOT / "tests" / "workspaces" / "format-1.zip").extractall(home)
    old = Catalog.open("kept")
    (model,) = runs.listed(old.manifest)
    sweep = sweep_of_format_1(model, "sweep")
    rows = [["id", "slot", "image", "text"]]
    for row in reversed(range(len(old.items))):
        write(tmp_path / "again" / f"{row}.webp", old.photo(row))
        rows.append([old.ids[row], old.slot_of(row), f"{row}.webp", "New caption"])
    write_csv(tmp_path / "again" / "items.csv", rows)

    def import_outfits(outfits):
        rows = [
            [outfit.Index, old.ids[piece], outfit.split]
            for outfit in outfits.itertuples()
            for piece in (outfit.top, outfit.bottom, outfit.shoes)
        ]
        write_csv(tmp_path / "again" / "outfits.csv", [["outfit", "item", "split"], *rows])
        made = garmrec.import_catalog(tmp_path / "again", "kept", replace=True)
        return [runs.is_current(runs.get(run.id), made) for run in (model, sweep)]

    # A source without users holds each outfit once, so the old catalog is made to do the same.
    distinct = old.outfits.drop_duplicates(["top", "bottom", "shoes"])
    distinct.to_parquet(old.manifest.folder / old.manifest.files["outfits"])
    assert [run.id for run in results.sweeps(old.manifest, "bits")] == ["sweep"]
    assert import_outfits(distinct[::-1]) == [True, True]
    assert import_outfits(distinct[1:]) == [False, False]
    assert import_outfits(distinct) == [True, True]
    again = garmrec.load("kept")
    assert again.model.metadata.fingerprint == again.catalog.fingerprint


def test_a_sweep_of_format_1_is_old_if_its_catalog_was_replaced_after_it(shop):
    del shop.outfits[0]
    manifest = replaced(shop)
    imported = (manifest.folder / manifest.files["outfits"]).stat().st_mtime
    request = requests.training("shop", device="cpu")
    assert not runs.is_current(sweep_of_format_1(request, "old", created=imported - 5), manifest)
    assert runs.is_current(sweep_of_format_1(request, "new", created=imported + 5), manifest)


def test_new_outfits_part_new_runs_from_old_and_undo_goes_back(shop):
    first = trained("shop")
    runs.save(replace(first, id="sweep", sweep="bits"))
    waiting = queued("shop")
    del shop.outfits[0]
    manifest = replaced(shop)
    assert results.sweeps(manifest, "bits") == []
    with pytest.raises(GarmrecError, match="Train all the models"):
        queued("shop", models=["fhn"])
    second = queued("shop")
    assert second.id != waiting.id and queued("shop").id == second.id
    assert not runs.is_current(worker.execute(waiting), manifest)
    assert runs.active_id(manifest) == first.id
    assert worker.execute(second).id == runs.active_id(manifest) == garmrec.load("shop").run_id
    assert [run["id"] for run in garmrec.list_runs("shop") if run["current"]] == [second.id]
    assert trained("shop").id != runs.active_id(manifest)

    restored = garmrec.undo()
    assert (restored.counts["outfits"], runs.active_id(restored)) == (24, first.id)
    assert len(results.sweeps(restored, "bits")) == 1 and garmrec.evaluate("shop", run=waiting.id)
    assert runs.active_id(garmrec.redo("shop")) == second.id


def test_a_running_sweep_keeps_its_data_whatever_is_done_to_the_catalog(shop):
    shop = Range(shop.folder, tops=24)
    replaced(shop)
    request = requests.sweep("shop", "folds", preset="quick", changes=SMALL, device="cpu")
    before, changes = catalogs.manifest("shop"), []

    def meddle(*_):
        if not changes:
            editing.move_item("shop", "top", "spare", "shoes")
            catalogs.rename("shop", "store")
            del shop.outfits[:4]
            changes.extend([replaced(shop, "store"), replaced(shop, "store")])

    done = worker.execute(control.start(request, here=True), meddle)
    assert changes and runs.is_current(done, before) and len(results.read(done))
    assert not list(done.folder.rglob("*.bin"))


def test_an_open_catalog_follows_a_rename(shop):
    opened = Catalog.open("shop")
    catalogs.rename("shop", "Shop")
    assert opened.photo(0) == swatch(0) and len(opened.sources) == 24


def test_a_replace_says_what_goes_and_refuses_what_cannot_work(shop, tmp_path, capsys):
    added(tmp_path / "new", {"extra": ["top", 50, ""]})
    before = catalogs.manifest("shop")
    folder = shop.write()
    write(folder / "items.csv", (folder / "items.csv").read_text().replace("bottom", "Hat"))
    with pytest.raises(GarmrecError, match="no usable bottoms or outfits.*'Hat'"):
        garmrec.import_catalog(folder, "shop", replace=True)
    del shop.items["spare"]
    for outfit in shop.outfits:
        outfit[3] = outfit[3].replace("u1", "renamed")
    words = ["import", str(shop.write()), "--name", "shop", "--replace"]
    for extra in (["--dry-run"], []):
        assert catalogs.manifest("shop") == before
        assert main(words + extra) == 0
        said = capsys.readouterr().out
        assert all(gone in said for gone in ("1 (spare)", "1 (extra)", "1 (u1)", "outfits change"))
    assert "garmrec undo shop" in said and main(["undo", "shop"]) == 0
    catalog = Catalog.open("shop")
    assert catalog.photo(catalog.row("top", "extra")) == swatch(50)
    assert main(["undo", "shop", "--discard"]) == 0
    assert {path.name for path in before.folder.iterdir()} == {"catalog.json", *before.file_names}
    assert main(["undo"]) == 1


def test_what_was_read_is_stored_once_as_it_was_foreseen(shop):
    target = catalog_jobs.Target("shop", replace=True)
    with catalog_jobs.staged(shop.folder, Choices()) as contents:
        foreseen, made = (
            catalog_jobs.foresee(contents, target),
            catalog_jobs.store(contents, target),
        )
        assert (foreseen.counts, foreseen.report) == (made.counts, made.report)
        with pytest.raises(GarmrecError, match="stored already"):
            catalog_jobs.store(contents, target)
    assert Catalog.open("shop").photo(0) == swatch(0)


def test_an_item_is_found_under_every_slot_that_it_has_had(shop):
    def slots():
        catalog = Catalog.open("shop")
        return [catalog.slot_of(catalog.row(slot, "spare")) for slot in ("top", "bottom")]

    editing.move_item("shop", "top", "spare", "bottom")
    assert slots() == ["bottom", "bottom"]
    assert Catalog.open("shop").find("top", "spare", follow=False) == -1
    shop.items["spare"][0] = "shoes"
    replaced(shop)
    assert slots() == ["shoes", "shoes"]
    garmrec.undo("shop")
    assert slots() == ["bottom", "bottom"] and Catalog.open("shop").find("shoes", "spare") >= 0


def test_adding_a_table_brings_new_ids_and_corrects_known_ones(shop, tmp_path):
    before = catalogs.manifest("shop").fingerprint
    made = added(
        tmp_path / "new",
        {
            "twin": ["top", 0, "Shares a photo"],
            "t1": ["top", 1, "Corrected"],
            "t2": ["top", 2, ""],
            "t3": ["bottom", 3, ""],
            "spare": ["top", 60, ""],
        },
    )
    catalog = Catalog.open("shop")
    assert catalog.ids.tolist() == [*shop.items, "twin"]
    assert [catalog.caption(row) for row in (1, 2)] == ["Corrected", "Garment t2"]
    assert catalog.photo(catalog.row("top", "spare")) == swatch(60)
    assert [change.split(": ")[1] for change in made.report["changes"]] == [
        "1 (twin).",
        "1 (t1).",
        "1 (spare).",
    ]
    assert [kind["cases"] for kind in made.report["skipped"]] == [["t3"], ["t2"]]
    assert added(tmp_path / "new", {"spare": ["shoes", 60, ""]}).fingerprint == before
    assert Catalog.open("shop").slot_of(catalog.row("top", "spare")) == "shoes"
    assert added(tmp_path / "new", {"t0": ["top", 61, ""]}).fingerprint != before


def test_adding_loose_photos_loses_none(shop, tmp_path):
    def add(name, number):
        folder = tmp_path / str(number) / "tops"
        write(folder / f"{name}.jpg", swatch(number))
        garmrec.import_catalog(folder, "shop", add=True)
        catalog = Catalog.open("shop")
        return {catalog.ids[row]: catalog.photo(row) for row in range(12, len(catalog.items))}

    assert add("spare", 70) == {"spare": swatch(70)}
    assert Catalog.open("shop").caption(12) == "Garment spare"
    add("IMG_1", 71)
    both = add("IMG_1", 72)
    assert list(both.values()) == [swatch(70), swatch(71), swatch(72)]
    assert add("copy", 71) == both


def test_a_delete_is_undone_with_its_runs_and_profiles(shop):
    run, uid = trained("shop"), catalogs.manifest("shop").uid
    profile = Profiles(uid).create("Mine")
    garmrec.delete_catalog("shop")
    assert catalogs.names() == ["sample"]
    with pytest.raises(GarmrecError, match="has been deleted"):
        garmrec.activate(run.id)
    garmrec.import_catalog(shop.folder, "shop")
    offered = undoing.latest("shop")
    assert undoing.undo(offered).name == "shop 2"
    with pytest.raises(GarmrecError, match="changed meanwhile"):
        undoing.undo(offered)
    assert garmrec.recommend(catalog="shop 2", top="t0", user=profile.id).outfits


def test_python_takes_the_commands_options(shop, monkeypatch):
    monkeypatch.setattr(control, "start", lambda request: request)
    sweep = garmrec.sweep("shop", "bits", settings={"fhn.hidden": 8}, device="cpu", detach=True)
    assert sweep.settings["fhn"]["hidden"] == 8
