"""Store a tiny workspace of the present format: python tests/workspaces/make.py FILE.zip

Run it on the commit of a release. The files of earlier releases never change.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

import garmrec
from garmrec.catalog import builder
from garmrec.catalog.drawn import wardrobe
from garmrec.evaluation.votes import starting
from garmrec.evaluation.votes.blinding import Voter
from garmrec.query import FHN_ALONE
from garmrec.report import export, snapshots
from garmrec.report import flags as shown_flags
from garmrec.workspace import cases, catalogs, flags
from garmrec.workspace.profiles import Profiles

SMALL = {"fhn.bits": 32, "fhn.hidden": 8, "mf.factors": 4}


def trained_catalog():
    """Large layers are thinned to a few weights, so that the file packs small."""
    builder.store(wardrobe.draw(counts=(12, 6, 3), outfits=80), "kept", layout="drawn")
    run = garmrec.train("kept", preset="quick", settings=SMALL, device="cpu")
    weights = load_file(run.folder / "weights.safetensors")
    for values in weights.values():
        if values.size > 5000:
            values[np.abs(values) < np.quantile(np.abs(values.astype(float)), 0.99)] = 0
    save_file(weights, run.folder / "weights.safetensors")
    shutil.rmtree(run.folder / "previews")
    shutil.rmtree(run.folder.parent.parent / "cache")


def catalogs_of_ids(folder):
    """One is replaced after its training and trained again, and one is deleted."""
    for seed, name in enumerate(("gone", "ids", "ids")):
        for split in ("train", "valid", "test"):
            rows = np.random.default_rng([seed, len(split)]).integers(9, size=(40, 4))
            np.savetxt(folder / f"{split}.csv", rows, "%d", ",")
        garmrec.import_catalog(folder, name, replace=seed == 2)
        garmrec.train(name, device="cpu", activate=True)
    garmrec.delete_catalog("gone")


def save_case(title, answers):
    first, *beside = answers
    method, second = first.method, beside[0].query.profile if beside else None
    shown, uid = snapshots.take(export.scene(answers)), method.catalog.manifest.uid
    cases.save(
        cases.Case(uid, method.run_id, title, first.query, second, note="A kept note", shown=shown)
    )


def documents():
    """A profile, cases, a flag, predictions and a vote. Returns the first case's answer."""
    model, manifest = garmrec.load("kept"), catalogs.manifest("kept")
    likes = [{"pieces": {"bottom": "b002"}, "liked": True}]
    profile = Profiles(manifest.uid).create("Kept", likes)
    answer = model.recommend("t001", profile, k=3)
    save_case("Kept", [answer])

    photo = model.photo(model.catalog.photo(model.catalog.row("top", "t002")), crop=(0, 0, 1, 0.9))
    colour = model.catalog.items["shade"][model.catalog.row("bottom", "b001")]
    narrow = {"pin_shoes": "s001", "not_colour": f"bottom:{colour}", "settings": FHN_ALONE}
    save_case("Narrowed", [model.recommend(photo, who, **narrow) for who in (None, "sim-denim")])

    flagged = model.recommend("t003", "sim-denim")
    flags.save(shown_flags.of(flagged, flagged.outfits[0], "The colours clash"))
    garmrec.add_run("kept", garmrec.recommend(catalog="kept", all=True, k=2), name="Outside")
    voter = Voter(starting.start(manifest, model.run_id, "random", pairs=2, seed=0), "browser")
    voter.answer(voter.waiting()[0], "both good")
    return answer


def make(file):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "home")
        os.environ["GARMREC_HOME"] = str(home)
        trained_catalog()
        catalogs_of_ids(Path(tempfile.mkdtemp(dir=folder)))
        answer = documents()
        expected = {
            "catalogs": garmrec.list_catalogs()[1:],
            "users": garmrec.list_users("kept"),
            "outfits": [outfit.ids for outfit in answer.outfits],
            "ranked": [bottom.id for bottom in answer.ranked],
        }
        (home / "expected.json").write_text(json.dumps(expected))
        for passing in ("cache", "locks", "tmp"):
            shutil.rmtree(home / passing)
        for log in home.glob("runs/*/log.txt"):  # it names folders of this machine
            log.write_text("")
        shutil.make_archive(str(file.with_suffix("")), "zip", home)


if __name__ == "__main__":
    make(Path(sys.argv[1]))
