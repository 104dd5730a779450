import errno
import hashlib
import json
import os
import shutil
import stat
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import timm
from helpers import ROOT, objects, swatch, write
from ranges import SMALL, Range, queued, trained, write_items
from safetensors.torch import save_file

import garmrec
from garmrec import GarmrecError, cli, workspace
from garmrec.evaluation import headline
from garmrec.evaluation.sweeps import results
from garmrec.jobs import control, requests, worker
from garmrec.model.item_reader import ItemReader
from garmrec.query import Query
from garmrec.workspace import atomic, cases, catalogs, flags, formats, runs
from garmrec.workspace.profiles import Profiles


@pytest.fixture
def move_to(tmp_path, monkeypatch):
    """Go on in another workspace."""
    return lambda name: monkeypatch.setenv("GARMREC_HOME", str(tmp_path / name))


@pytest.fixture
def no_photo_pass(monkeypatch):
    def forbid():
        monkeypatch.setattr(ItemReader, "prepare", lambda *_: pytest.fail("looked at photos"))

    return forbid


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A workspace with the catalog `shop` and one of everything, and its two kinds of pack."""
    folder = tmp_path_factory.mktemp("packs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GARMREC_HOME", str(folder / "home"))
        uid = garmrec.import_catalog(Range(folder / "shop").write(), "shop").uid
        run = trained("shop")
        garmrec.add_run("shop", pd.DataFrame({"top": ["t0"], "rank": [1], "bottom": ["b1"]}))
        sweep = runs.save(replace(run, id=workspace.new_id(), sweep="bits"))
        results.write(sweep, [{"series": "bits", "metric": "auc", "value": 0.5}])
        unfinished = runs.update(queued("shop").id, state="cancelled", pid=None)
        profile = Profiles(uid).create("Ann", [{"pieces": {"bottom": "b2"}, "liked": True}])
        cases.save(cases.Case(uid, run.id, "Kept", Query.of(top="t1", user=profile.id)))
        flags.save(flags.Flag(uid, {"top": "t0", "bottom": "b1"}, "Clashes", run=run.id))
        packed = garmrec.pack("shop", out=folder / "all.garmrec")
        assert packed.notes == [f"Runs that are not finished stay here: {unfinished.id}."]
        garmrec.pack("shop", out=folder / "run.garmrec", run=run.id)
        return {"folder": folder, "run": run.id, "profile": profile.id, "answers": answers("shop")}


def answers(catalog, **options):
    found = [garmrec.recommend(catalog=catalog, top=top, **options) for top in ("t1", "spare")]
    found.append(garmrec.recommend(catalog=catalog, shoes="s0", **options))
    return [[(outfit.ids, outfit.terms) for outfit in answer.outfits] for answer in found]


def stored():
    """Every lasting file of the workspace, with its content."""
    home = workspace.home()
    files = (path for path in home.rglob("*") if path.is_file())
    return {p: p.read_bytes() for p in files if p.relative_to(home).parts[0] not in ("locks",)}


def members(pack):
    with zipfile.ZipFile(pack) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def test_a_catalog_moves_with_all_that_belongs_to_it(made, home, no_photo_pass, capsys):
    no_photo_pass()
    assert cli.main(["unpack", str(made["folder"] / "all.garmrec")]) == 0
    assert "Made the catalog shop with 3 runs, 1 profile, 1 case and 1" in capsys.readouterr().out
    assert not (home / "cache").exists()
    assert answers("shop") == made["answers"]
    assert answers("shop", user=made["profile"]) != made["answers"]
    assert headline.stored(garmrec.load("shop"))
    listed = {run["kind"]: run for run in garmrec.list_runs("shop")}
    assert all(run["current"] for run in listed.values()) and listed["training"]["active"]
    outside = garmrec.recommend(catalog="shop", top="t0", run=listed["predictions"]["id"])
    assert outside.outfits[0].ids["bottom"] == "b1"
    assert results.read(runs.get(listed["sweep"]["id"]))["value"].tolist() == [0.5]
    assert [flag.reason for flag in flags.listed(catalogs.manifest("shop").uid)] == ["Clashes"]


def test_a_pack_has_no_logs_and_no_paths(made):
    packed = members(made["folder"] / "all.garmrec")
    assert not [name for name in packed if "log." in name.replace("catalog.", "")]
    assert not [name for name, data in packed.items() if bytes(made["folder"]) in data]


def test_unpacking_again_changes_nothing(made):
    garmrec.unpack(made["folder"] / "all.garmrec")
    catalogs.rename("shop", "renamed")
    control.rename(made["run"], "Mine")
    Profiles(catalogs.manifest("renamed").uid).rename(made["profile"], "Bea")
    before = stored()
    for pack in ("all.garmrec", "run.garmrec"):
        again = garmrec.unpack(made["folder"] / pack)
        assert again.described() == (
            "The catalog renamed has all of this already. Nothing was changed."
        )
    assert stored() == before


@pytest.mark.parametrize("deleted", [False, True])
def test_a_second_copy_gets_ids_of_its_own(made, deleted):
    first = garmrec.unpack(made["folder"] / "all.garmrec")
    if deleted:
        garmrec.delete_catalog("shop")
    before = stored()
    copy = garmrec.unpack(made["folder"] / "all.garmrec", name="copy")
    assert before.items() <= stored().items() and not set(copy.runs) & set(first.runs)
    uid = catalogs.manifest("copy").uid
    (case,) = [case for case in cases.listed() if case.catalog == uid]
    assert case.run == copy.on_show and Profiles(uid).find(case.query.profile).name == "Ann"
    assert answers("copy") == made["answers"]
    assert not any(garmrec.unpack(made["folder"] / "all.garmrec", name="copy").added.values())


def test_other_data_is_neither_overwritten_nor_joined(made, tmp_path):
    garmrec.import_catalog(Range(tmp_path / "other", tops=7).write(), "Shop")
    before = stored()
    with pytest.raises(GarmrecError, match="'Shop' exists already, with other data"):
        garmrec.unpack(made["folder"] / "all.garmrec")
    with pytest.raises(GarmrecError, match="no catalog here has the data of 'shop'"):
        garmrec.unpack(made["folder"] / "run.garmrec")
    with pytest.raises(GarmrecError, match="holds other data"):
        garmrec.unpack(made["folder"] / "run.garmrec", name="Shop")
    assert stored() == before


def test_a_run_joins_the_same_data_in_another_order(made, tmp_path, no_photo_pass):
    shop = Range(tmp_path / "shop")
    shop.items = dict(reversed(shop.items.items()))
    for name in ("one", "two"):
        garmrec.import_catalog(shop.write(), name)
    with pytest.raises(GarmrecError, match="Several catalogs have this run's data: one, two"):
        garmrec.unpack(made["folder"] / "run.garmrec")
    no_photo_pass()
    for name in ("one", "two"):
        joined = garmrec.unpack(made["folder"] / "run.garmrec", name=name)
        assert joined.runs == [joined.on_show]
        assert answers(name) == made["answers"]


def test_a_joining_run_leaves_the_run_on_show(made, tmp_path, capsys):
    garmrec.import_catalog(Range(tmp_path / "shop").write(), "shop")
    own = trained("shop")
    cli.main(["unpack", str(made["folder"] / "run.garmrec")])
    assert f"garmrec activate {made['run']}" in capsys.readouterr().out
    assert runs.active_id(catalogs.manifest("shop")) == own.id


def test_one_wardrobe_is_not_taken_for_another(made, tmp_path, move_to):
    def wardrobe(first_photo):
        items = {"t": ["top", first_photo, ""], "b": ["bottom", first_photo + 1, ""]}
        garmrec.unpack(made["folder"] / "all.garmrec")
        garmrec.import_catalog(write_items(tmp_path / "own", items), "own", borrow="shop")

    wardrobe(100)
    garmrec.pack("own", out=tmp_path / "run", run=runs.active_id(catalogs.manifest("own")))
    move_to("other")
    wardrobe(200)
    with pytest.raises(GarmrecError, match="holds other data"):
        garmrec.unpack(tmp_path / "run", name="own")


@pytest.mark.parametrize("version", [1, 2])
def test_stored_workspaces_move(version, home, tmp_path, move_to):
    shutil.unpack_archive(ROOT / "tests" / "workspaces" / f"format-{version}.zip", home)
    before = garmrec.recommend(catalog="kept", top="t001").outfits
    for name in ("kept", "ids"):
        garmrec.pack(name, out=tmp_path / name)
    move_to("other")
    for name in ("kept", "ids"):
        garmrec.unpack(tmp_path / name, name=f"new {name}")
        assert [(r["active"], r["current"]) for r in garmrec.list_runs(f"new {name}")] == [(1, 1)]
    assert garmrec.recommend(catalog="new kept", top="t001").outfits == before
    assert [case.note for case in cases.listed()] == ["A kept note"]


def test_a_run_stays_current_on_data_that_format_1_fingerprinted(made, tmp_path):
    manifest = garmrec.import_catalog(Range(tmp_path / "shop").write(), "old")
    replace(manifest, fingerprint="of format 1").write()
    garmrec.unpack(made["folder"] / "run.garmrec")
    assert garmrec.list_runs("old")[0]["current"]
    assert garmrec.load("old").why_not_scored("test") == garmrec.load("sample").why_not_scored(
        "test"
    )


def test_the_sample_joins_the_sample_or_is_copied(tmp_path, move_to, capsys):
    Profiles("sample").create("Ann")
    cli.main(["pack", "sample", "--out", str(tmp_path / "pack"), "--json"])
    assert objects(capsys.readouterr().out)[0]["documents"]["profiles"] == 1
    move_to("other")
    joined = garmrec.unpack(tmp_path / "pack")
    assert (joined.catalog, joined.added["runs"], joined.added["profiles"]) == ("sample", 0, 1)
    copy = garmrec.unpack(tmp_path / "pack", name="mine")
    assert not runs.get(copy.on_show).shipped
    ours, shipped = (garmrec.recommend(catalog=name, top="t001") for name in ("mine", "sample"))
    assert ours.outfits == shipped.outfits


def test_a_backbone_s_folder_travels_without_its_path(tmp_path, move_to):
    arguments = {"depth": 3, "embed_dim": 8, "num_heads": 2, "img_size": 32}
    folder, network = tmp_path / "my net", timm.create_model("test_vit", **arguments)
    config = {"architecture": "test_vit", "model_args": arguments}
    write(folder / "config.json", config | {"pretrained_cfg": {"input_size": [3, 32, 32]}})
    save_file(network.state_dict(), folder / "model.safetensors")
    garmrec.import_catalog(Range(tmp_path / "shop").write(), "shop")
    changes = SMALL | {"backbone": str(folder)}
    request = requests.training("shop", preset="quick", changes=changes, device="cpu")
    worker.execute(control.start(request, here=True))
    before = garmrec.load("shop").photo(swatch(50), clean=False).encoded.hashes
    assert not garmrec.pack("shop", out=tmp_path / "pack").notes
    assert not [n for n, data in members(tmp_path / "pack").items() if bytes(tmp_path) in data]
    shutil.rmtree(folder)
    assert "gone or has changed" in garmrec.pack("shop", out=tmp_path / "without").notes[0]
    move_to("other")
    garmrec.unpack(tmp_path / "pack")
    assert (garmrec.load("shop").photo(swatch(50), clean=False).encoded.hashes == before).all()


def changed_json(files, suffix, **changes):
    name = next(name for name in files if name.endswith(suffix))
    return {name: json.dumps(json.loads(files[name]) | changes).encode()}


def weights_of(files):
    return next(name for name in files if name.endswith("weights.safetensors"))


#: How to change a pack's files, whether the checksums follow, and what the refusal says.
FAULTS = [
    (lambda files: {"../escaped.json": b"{}"}, True, "outside its folder"),
    (lambda files: {"runs/a/model.pkl": b"x"}, True, "does not belong"),
    (lambda files: {"cases/extra.json": b"{}"}, False, "does not belong"),
    (lambda files: {weights_of(files): b"other"}, False, "checksum"),
    (lambda files: {weights_of(files): b"other"}, True, "missing or damaged"),
    (lambda files: {weights_of(files): None}, False, "it lacks"),
    (lambda files: changed_json(files, "pack.json", format=formats.FORMAT + 1), False, "newer"),
    (lambda files: changed_json(files, "pack.json", uid="../x"), False, "ids is not valid"),
    (lambda files: changed_json(files, "pack.json", name="../x"), False, "cannot be a name"),
    (
        lambda files: changed_json(files, "catalog.json", packs=["../x"]),
        True,
        "files that it names",
    ),
    (lambda files: changed_json(files, "run.json", id="../x"), True, "not a finished run"),
    (lambda files: changed_json(files, "run.json", created="soon"), True, "cannot be read"),
]


@pytest.mark.parametrize(("change", "checksums_follow", "refusal"), FAULTS)
def test_a_faulty_pack_is_refused(made, tmp_path, change, checksums_follow, refusal):
    files = members(made["folder"] / "all.garmrec")
    files |= change(files)
    if checksums_follow:
        sums = {n: hashlib.sha256(d).hexdigest() for n, d in files.items() if n != "pack.json"}
        files |= changed_json(files, "pack.json", checksums=sums)
    with zipfile.ZipFile(tmp_path / "faulty", "w") as pack:
        for name, data in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFLNK if data is None else stat.S_IFREG) << 16
            pack.writestr(member, data or "a link's target")
    with pytest.raises(GarmrecError, match=refusal):
        garmrec.unpack(tmp_path / "faulty")
    assert not stored()


def test_what_is_no_pack_or_too_large_is_refused(made, tmp_path):
    whole = made["folder"] / "all.garmrec"
    cut_off = write(tmp_path / "cut", whole.read_bytes()[:-1000])
    for file, refusal in ((cut_off, "not a pack"), (tmp_path / "none", "no file")):
        with pytest.raises(GarmrecError, match=refusal):
            garmrec.unpack(file)
    with pytest.raises(GarmrecError, match="larger than the limit"):
        garmrec.unpack(whole, max_gb=1e-6)
    with pytest.raises(GarmrecError, match="exists, and is not a pack"):
        garmrec.pack("sample", out=cut_off)
    assert not stored()


def test_a_full_disk_leaves_nothing_and_a_kill_nothing_half(made, tmp_path, monkeypatch, move_to):
    """Each move into the workspace fails in turn. A copy made just then is what a kill leaves."""
    real_replace, failing, moves = os.replace, 0, []

    def failing_replace(source, target):
        if workspace.home() / "tmp" not in Path(target).parents:
            moves.append(target)
            if len(moves) == failing:
                shutil.copytree(workspace.home(), tmp_path / f"killed {failing}")
                raise OSError(errno.ENOSPC, "No space left on device")
        real_replace(source, target)

    pack = made["folder"] / "all.garmrec"
    monkeypatch.setattr(os, "replace", failing_replace)
    garmrec.unpack(pack)
    steps = range(1, len(moves) + 1)
    assert len(steps) == 8  # three runs, a profile, a flag, the run on show, the catalog, a case
    for failing in steps:
        moves.clear()
        move_to(f"full {failing}")
        with pytest.raises(GarmrecError, match="disk is full"):
            garmrec.unpack(pack)
        assert not stored()
    failing = 0
    for step in steps:
        move_to(f"killed {step}")
        listed = [run for run in garmrec.list_runs() if run["catalog"] != "sample"]
        assert len(listed) == (3 if "shop" in catalogs.names() else 0) and not cases.listed()
        assert garmrec.unpack(pack).on_show == made["run"]
        assert len(garmrec.list_runs("shop")) == 3 and len(cases.listed()) == 1


def test_a_full_disk_leaves_the_earlier_pack(made, tmp_path, monkeypatch):
    def full(path):
        if path.parent == out.parent:
            raise OSError(errno.ENOSPC, "No space left on device")

    earlier = (made["folder"] / "run.garmrec").read_bytes()
    out = write(tmp_path / "out" / "pack", earlier)
    garmrec.unpack(made["folder"] / "all.garmrec")
    monkeypatch.setattr(atomic, "flush", full)
    with pytest.raises(GarmrecError, match="not written: the disk is full"):
        garmrec.pack("shop", out=out)
    assert [file.read_bytes() for file in out.parent.iterdir()] == [earlier]
