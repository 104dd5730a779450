"""Every change to a catalog can be taken back, and what cannot is named first."""

import errno
import io
import os
import sys
from pathlib import Path

import pytest
from helpers import objects, swatch, write, write_csv
from ranges import Range, trained, write_items

import garmrec
from garmrec import workspace
from garmrec.catalog import editing, history
from garmrec.catalog.catalog import Catalog
from garmrec.cli import main
from garmrec.errors import GarmrecError
from garmrec.jobs import undoing
from garmrec.jobs.catalogs import borrow_model
from garmrec.workspace import atomic, catalogs, runs
from garmrec.workspace.profiles import Profiles


@pytest.fixture
def shop(tmp_path):
    shop = Range(tmp_path / "shop")
    garmrec.import_catalog(shop.write(), "shop")
    return shop


def add(shop, item, number, **options):
    folder = write_items(shop.folder.with_name("more"), {item: ["top", number, ""]})
    return garmrec.import_catalog(folder, "shop", add=True, **options)


def state():
    catalog = Catalog.open("shop")
    photos = [catalog.photo(row) for row in range(len(catalog.items))]
    tables = (catalog.items, catalog.outfits, catalog.sources, catalog.users)
    return catalog.fingerprint, catalog.manifest.counts, photos, [t.to_csv() for t in tables]


def refuse(lost):
    raise GarmrecError(" ".join(lost))


def test_each_kind_of_change_is_undone_and_redone_in_turn(shop):
    del shop.outfits[0]
    states = [state()]
    for change in (
        lambda: garmrec.import_catalog(shop.write(), "shop", replace=True),
        lambda: add(shop, "new", 50),
        lambda: editing.move_item("shop", "top", "new", "shoes"),
        lambda: garmrec.remove("shop", ["b0", "new"]),
    ):
        change()
        states.append(state())
    manifest = catalogs.manifest("shop")
    assert [step.action for step in manifest.steps] == ["replace", "add", "move", "remove"]
    held = history.size_of(manifest.folder.iterdir()) - history.size_of(
        manifest.folder / name for name in ("catalog.json", *manifest.file_names)
    )
    assert sum(history.sizes(manifest)) == held and min(history.sizes(manifest)) > 0

    garmrec.delete_catalog("shop")
    for expected in reversed(states):
        garmrec.undo("shop")
        assert state() == expected
    with pytest.raises(GarmrecError, match="no change of a catalog named 'shop' to undo"):
        garmrec.undo("shop")
    for expected in states[1:]:
        garmrec.redo("shop")
        assert state() == expected
    with pytest.raises(GarmrecError, match="no change to redo"):
        garmrec.redo("shop")


def test_a_change_that_changes_nothing_is_no_step(shop):
    original = state()
    shop.items["t0"][2] = "Another caption"
    garmrec.import_catalog(shop.write(), "shop", replace=True)
    once = catalogs.manifest("shop")
    assert len(list(once.folder.glob("*.bin"))) == 1  # the same photos are not held twice
    shop.items = dict(reversed(shop.items.items()))
    again = garmrec.import_catalog(shop.write(), "shop", replace=True)
    assert "Nothing changes" in again.report["changes"][0]
    add(shop, "t1", 1)
    editing.move_item("shop", "top", "spare", "top")
    assert catalogs.manifest("shop") == once
    garmrec.undo("shop")
    assert state() == original


def test_what_a_new_change_or_a_discard_would_lose_is_named_first(shop, capsys):
    add(shop, "only-here", 50)
    assert main(["undo", "shop"]) == 0
    assert "New items: 1 (only-here)" in capsys.readouterr().out
    before, named = catalogs.manifest("shop"), r"no longer be redone.*nowhere else: 1 \(only-here\)"
    del shop.items["spare"]
    for change in (
        lambda: add(shop, "other", 51, confirm=refuse),
        lambda: garmrec.import_catalog(shop.write(), "shop", replace=True, confirm=refuse),
        lambda: garmrec.import_catalog(
            shop.write(), "shop", replace=True, borrow="sample", confirm=refuse
        ),
        lambda: garmrec.remove("shop", "spare", confirm=refuse),
        lambda: editing.move_item("shop", "top", "spare", "shoes"),
        lambda: garmrec.undo("shop", discard=True, confirm=refuse),
    ):
        with pytest.raises(GarmrecError, match=named):
            change()
        assert catalogs.manifest("shop") == before and not runs.listed(before)
    foreseen = garmrec.remove("shop", "spare", dry_run=True).report
    assert main(["remove", "shop", "spare", "--json"]) == 0
    out, err = capsys.readouterr()
    assert objects(out)[0]["lost"] == foreseen["lost"] and foreseen["lost"][-1] in err
    assert len(list(before.folder.glob("*.bin"))) == 1


def test_a_person_is_asked_before_a_full_history_drops_its_oldest_step(shop, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(history, "MOST_STEPS", 2)
    for item in ("spare", "t0"):
        garmrec.remove("shop", item, confirm=refuse)
    for answer, code, tops in (("\n", 1, 5), ("y\n", 0, 4)):
        monkeypatch.setattr(sys, "stdin", Terminal(answer))
        monkeypatch.setattr(sys, "stderr", Terminal())
        assert main(["remove", "shop", "t1"]) == code
        assert "nowhere else: 1 (spare)" in sys.stderr.getvalue()
        assert catalogs.manifest("shop").counts["top"] == tops
    assert main(["remove", "shop", "t2", "--yes"]) == 0
    assert len(catalogs.manifest("shop").steps) == 2


def test_the_earliest_deleted_catalog_is_named_before_it_goes(shop, home, monkeypatch):
    monkeypatch.setattr(undoing, "MOST_DELETED", 2)
    run, uid = borrow_model("shop", "sample"), catalogs.manifest("shop").uid
    Profiles(uid).create("Mine")
    garmrec.delete_catalog("shop")
    for name in ("second", "third"):
        garmrec.import_catalog(shop.folder, name)
    garmrec.delete_catalog("second", confirm=refuse)
    with pytest.raises(GarmrecError, match=r"'shop'.*runs \(1\), profiles \(1\)"):
        garmrec.delete_catalog("third", confirm=refuse)
    assert run.folder.exists() and "third" in catalogs.names()
    garmrec.delete_catalog("third")
    assert [kept.manifest.name for kept in undoing.deleted()] == ["third", "second"]
    assert not run.folder.exists() and Profiles(uid).all() == []
    assert len(list((home / "deleted").rglob("*.bin"))) == 2


def test_a_worn_item_takes_its_outfits_along_and_the_model_still_answers(shop, tmp_path):
    run, profiles = trained("shop"), Profiles(catalogs.manifest("shop").uid)
    liking = profiles.rate(profiles.create("Mine").id, {"bottom": "b0"}, True)
    made = garmrec.remove("shop", ["b0", "shoes:s1"])
    assert made.report["changes"][1:3] == ["Outfits that go: 6.", "Outfits that lose a piece: 12."]
    catalog = Catalog.open("shop")
    by_source = catalog.outfits.iloc[catalog.sources["outfit"]].set_axis(catalog.sources["source"])
    assert {
        int(source): [catalog.ids[row] for row in (worn.top, worn.bottom, worn.shoes) if row >= 0]
        for source, worn in by_source.iterrows()
    } == {
        number: [piece for piece in outfit[:3] if piece != "s1"]
        for number, outfit in enumerate(shop.outfits)
        if "b0" not in outfit
    }
    outfits = garmrec.recommend(catalog="shop", top="t0", user=liking.id).outfits
    assert outfits and not {"b0", "s1"} & {item for one in outfits for item in one.ids.values()}
    assert not runs.is_current(run, made) and runs.active_id(made) == run.id
    assert swatch(6) not in garmrec.pack("shop", out=tmp_path / "pack").file.read_bytes()
    moved = Catalog.open(garmrec.unpack(tmp_path / "pack", name="moved").catalog)
    assert [moved.photo(row) for row in range(len(moved.items))] == state()[2]

    assert trained("shop").id == runs.active_id(made) != run.id
    assert runs.active_id(garmrec.undo("shop")) == run.id and garmrec.evaluate("shop")
    assert profiles.find(liking.id) == liking


def test_undoing_an_add_leaves_a_later_choice_of_run(shop):
    borrow_model("shop", "sample")
    add(shop, "new", 50)
    better = borrow_model("shop", "sample")
    assert runs.active_id(garmrec.undo("shop")) == better.id


def test_an_id_that_is_ambiguous_unknown_or_the_last_is_refused(shop, capsys):
    garmrec.import_catalog(
        write_items(shop.folder, {"spare": ["shoes", 50, ""], "a:b": ["top", 51, ""]}),
        "shop",
        add=True,
    )
    before = catalogs.manifest("shop")
    for ids, words in (
        (["t0", "spare"], "top:spare or shoes:spare"),
        (["t0", "bottom:spare"], "no item with the id 'bottom:spare'"),
        (["b0", "b1", "b2", "b3"], "without bottoms"),
    ):
        assert main(["remove", "shop", *ids]) == 1 and words in capsys.readouterr().err
    assert main(["remove", "sample", "t001"]) == 1 and main(["remove", "shop"]) == 2
    assert catalogs.manifest("shop") == before
    for words, tops in ((["remove", "shop", "top:spare", "a:b"], 6), (["undo"], 8)):
        assert main([*words, "--json"]) == 0
        assert objects(capsys.readouterr().out)[0]["top"] == tops
    assert main(["redo", "shop", "--json"]) == 0
    assert objects(capsys.readouterr().out)[0]["action"] == "remove"
    assert Catalog.open("shop").named("spare") == Catalog.open("shop").row("shoes", "spare")


def test_a_shop_is_read_as_before_and_says_which_offers_change(tmp_path):
    def export(rows, name="export.csv"):
        for number, row in enumerate(rows):
            write(tmp_path / "shop" / row[0], swatch(number))
        header = ["Vorne", "sku", "Titelzeile", "type", "price", "link", "stock"]
        write_csv(tmp_path / "shop" / name, [header, *([row[0], *row] for row in rows)])
        return tmp_path / "shop" / name

    rows = [
        ["a", "Cape", "Capes", "10", "/a", "1"],
        ["b", "Jeans", "Jeans", "20", "/b", "1"],
        ["c", "Card", "Shirts", "5", "/c", "1"],
    ]
    garmrec.import_catalog(
        export(rows),
        "shop",
        site="https://shop.example",
        columns={"image": "Vorne", "name": "Titelzeile"},
        slots={"capes": "top", "Shirts": "none"},
    )
    rows[0][3:] = ["12", "/new", "1"]
    rows[1][5] = "0"
    offers = ["Prices that change: 1 (a from 10.00 to 12.00).", "Links that change: 1 (a)."]
    offers += ["Now out of stock: 1 (b)."]
    added = garmrec.import_catalog(export(rows), "shop", add=True, dry_run=True)
    assert added.report["changes"] == offers
    # Types that an export lacks are no mistake, and are still known when they come back.
    made = garmrec.import_catalog(export(rows[:2]).parent, "shop", replace=True)
    assert made.report["changes"][:-1] == offers
    assert "Nothing changes" in str(garmrec.import_catalog(export(rows), "shop", add=True).report)
    catalog = Catalog.open("shop")
    assert (catalog.caption(0), catalog.offer(0).link) == ("Cape", "https://shop.example/new")
    made = garmrec.import_catalog(export(rows), "shop", add=True, slots={"Shirts": "top"})
    assert made.report["changes"] == ["New items: 1 (c)."]
    assert garmrec.undo("shop").remembered["slots"]["shirts"] == "none"


def test_discarding_needs_no_room_on_the_disk(shop, home, monkeypatch):
    def used():
        return history.size_of(path for path in home.rglob("*") if path.is_file())

    def require_room():
        if used() > full - 4096:
            raise OSError(errno.ENOSPC, "No space left on device")

    def write_bytes(path, data, real=Path.write_bytes):
        require_room()
        return real(path, data)

    def mkdir(path, *arguments, real=os.mkdir):
        if not Path(path).exists():
            require_room()
        return real(path, *arguments)

    garmrec.import_catalog(shop.folder, "gone")
    borrow_model("gone", "sample")
    garmrec.delete_catalog("gone")
    garmrec.remove("shop", "spare")
    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    monkeypatch.setattr(os, "mkdir", mkdir)
    for name in ("shop", "gone"):
        full = used()
        with pytest.raises(OSError, match="No space"):
            atomic.write_bytes(home / "more", b"")
        assert main(["undo", name, "--discard"]) == 0
    assert not catalogs.manifest("shop").steps and not list((home / "deleted").iterdir())


def test_ids_of_one_second_do_not_collide():
    ids = [workspace.new_id() for _ in range(20_000)]
    assert len(set(ids)) == len(ids) and len(ids[0]) <= 40
