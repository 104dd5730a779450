"""Whatever is done to a catalog, in whatever order, likes and cases keep meaning the same item."""

import random
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field

import pytest
from helpers import swatch
from ranges import Range, trained, write_items

import garmrec
from garmrec.catalog import editing, history
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.query import Piece, Query
from garmrec.report import replay
from garmrec.slots import SLOTS
from garmrec.workspace import cases, catalogs, runs
from garmrec.workspace.profiles import Profiles


@dataclass
class Expected:
    """What one catalog should hold."""

    name: str
    uid: str
    profile: str
    data: Range
    done: list[Range] = field(default_factory=list)
    undone: list[Range] = field(default_factory=list)


class History:
    """Each step changes the workspace, and what is expected of it."""

    STEPS = (
        "add",
        "replace",
        "move",
        "remove",
        "rename",
        "train",
        "like",
        "save",
        "delete",
        "undo",
        "redo",
    )

    def __init__(self, seed, folder):
        self.rng, self.folder, self.count = random.Random(seed), folder, 100
        self.likes = []
        self.start()

    def start(self):
        data, name = Range(self.folder / "source"), f"shop-{self.fresh()}"
        uid = garmrec.import_catalog(data.write(), name).uid
        self.shop = Expected(name, uid, Profiles(uid).create("Mine").id, data)

    def fresh(self):
        self.count += 1
        return self.count

    def unworn(self):
        return [item for item in self.shop.data.items if item.startswith(("spare", "new"))]

    def chosen(self):
        """Half the time an unworn item, since those are what moves and goes."""
        items = self.shop.data.items
        item = self.rng.choice(self.rng.choice([self.unworn() or list(items), list(items)]))
        return items[item][0], item

    @contextmanager
    def change(self):
        shop, before = self.shop, deepcopy(self.shop.data)
        yield
        if (shop.data.items, shop.data.outfits) != (before.items, before.outfits):
            shop.done, shop.undone = [*shop.done, before][-history.MOST_STEPS :], []

    def add(self):
        items, number = self.shop.data.items, self.fresh()
        given = {f"new{number}": [self.rng.choice(SLOTS), number, "New"]}
        slot, known = self.chosen()
        given[known] = [slot, self.rng.choice([items[known][1], self.fresh()]), "Corrected"]
        garmrec.import_catalog(write_items(self.folder / "more", given), self.shop.name, add=True)
        with self.change():
            items.update(given)

    def replace(self):
        data = self.shop.data
        with self.change():
            for item in self.unworn():
                if self.rng.random() < 0.3:
                    del data.items[item]
                else:
                    data.items[item][0] = self.rng.choice(SLOTS)
            data.items = dict(self.rng.sample(list(data.items.items()), len(data.items)))
            del data.outfits[-1]
        garmrec.import_catalog(data.write(), self.shop.name, replace=True)

    def move(self):
        for item in self.unworn():
            entry, slot = self.shop.data.items[item], self.rng.choice(SLOTS)
            edit = editing.move(Catalog.open(self.shop.name), entry[0], item, slot)
            edit.commit(edit.lost)
            with self.change():
                entry[0] = slot

    def remove(self):
        for item in self.unworn()[:1]:
            garmrec.remove(self.shop.name, item)
            with self.change():
                del self.shop.data.items[item]

    def rename(self):
        catalogs.rename(self.shop.name, name := f"shop-{self.fresh()}")
        self.shop.name = name

    def train(self):
        trained(self.shop.name)
        manifest = catalogs.manifest(self.shop.name)
        assert any(run.has_model and runs.is_current(run, manifest) for run in runs.listed())

    def like(self):
        slot, item = self.chosen()
        Profiles(self.shop.uid).rate(self.shop.profile, {slot: item}, True)
        self.likes.append((self.shop.uid, slot, item))

    def save(self):
        slot, item = self.chosen()
        run = runs.active_id(catalogs.manifest(self.shop.name)) or ""
        cases.save(
            cases.Case(self.shop.uid, run, "Case", Query((Piece(slot, item),)), note="My note")
        )

    def delete(self):
        garmrec.delete_catalog(self.shop.name)
        self.check(gone=True)
        if self.rng.random() < 0.8:
            assert garmrec.undo().uid == self.shop.uid
        else:
            self.start()

    def undo(self):
        self.cross(garmrec.undo, self.shop.done, self.shop.undone)

    def redo(self):
        self.cross(garmrec.redo, self.shop.undone, self.shop.done)

    def cross(self, verb, ahead, behind):
        if ahead:
            verb(self.shop.name)
            behind.append(self.shop.data)
            self.shop.data = ahead.pop()
        else:
            with pytest.raises(GarmrecError, match="no change"):
                verb(self.shop.name)

    def check(self, *, gone=False):
        shop = self.shop
        items = {} if gone else shop.data.items
        shown = not gone and runs.active_id(catalogs.manifest(shop.name))
        for case in cases.listed():
            slide = replay.slide(case)
            resolves = bool(shown) and case.catalog == shop.uid and case.query.start.id in items
            why_not = ("has been deleted", "no trained model", "with the id")
            assert "My note" in slide
            assert "Best outfits" in slide if resolves else any(why in slide for why in why_not)
        if gone:
            return
        catalog = Catalog.open(shop.name)
        assert {
            catalog.ids[row]: [catalog.slot_of(row), catalog.photo(row), catalog.caption(row)]
            for row in range(len(catalog.items))
        } == {item: [slot, swatch(number), text] for item, (slot, number, text) in items.items()}
        for uid, slot, item in self.likes:
            if uid == shop.uid and item in items:
                assert catalog.ids[catalog.row(slot, item)] == item
            elif uid == shop.uid:
                with pytest.raises(GarmrecError, match=f"with the id '{item}'"):
                    catalog.row(slot, item)
        if shown:
            assert garmrec.recommend(catalog=shop.name, top="t0", user=shop.profile).outfits


@pytest.mark.parametrize("seed", range(2))
def test_likes_and_cases_resolve_or_say_why_not(seed, tmp_path, home):
    history = History(seed, tmp_path)
    # Every kind of step comes three times, so that no seed leaves one out.
    for step in history.rng.sample(History.STEPS * 3, 3 * len(History.STEPS)):
        getattr(history, step)()
        history.check()
