"""Store a tiny workspace of the present format: python tests/workspaces/make.py

Run it once when the format's version is raised. The files of earlier versions never change.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

import garmrec
from garmrec.catalog import builder
from garmrec.catalog.drawn import wardrobe
from garmrec.report import export, snapshots
from garmrec.store import cases, formats
from garmrec.store.profiles import Profiles

with tempfile.TemporaryDirectory() as folder:
    home = Path(folder, "home")
    os.environ["GARMREC_HOME"] = str(home)
    kept = builder.store(wardrobe.draw(counts=(8, 6, 3), outfits=60), "kept", layout="drawn")
    small = {"fhn.bits": 32, "fhn.hidden": 8, "mf.factors": 4}
    run = garmrec.train("kept", preset="quick", settings=small, device="cpu")
    # Large layers are thinned to a few weights, so that the file packs small.
    weights = load_file(run.folder / "weights.safetensors")
    for values in weights.values():
        if values.size > 5000:
            values[np.abs(values) < np.quantile(np.abs(values.astype(float)), 0.99)] = 0
    save_file(weights, run.folder / "weights.safetensors")
    for split in ("train", "valid", "test"):
        rows = np.random.default_rng(len(split)).integers(9, size=(40, 4))
        np.savetxt(Path(folder, f"{split}.csv"), rows, "%d", ",")
    garmrec.import_catalog(folder, "ids")
    garmrec.train("ids", device="cpu")
    shutil.rmtree(home / "cache")
    profile = Profiles(kept.uid).create("Kept", [{"pieces": {"bottom": "b002"}, "liked": True}])
    answer = garmrec.recommend(catalog="kept", top="t001", user=profile.id, k=3)
    shown = snapshots.take(export.scene(garmrec.load("kept"), [answer], [profile]))
    words = {"item": "t001", "profile": profile.id, "note": "A kept note"}
    cases.save(cases.Case(kept.uid, run.id, "Kept", **words, shown=shown))
    expected = {
        "catalogs": garmrec.list_catalogs()[1:],
        "users": garmrec.list_users("kept"),
        "outfits": [outfit.ids for outfit in answer.outfits],
        "ranked": [bottom.id for bottom in answer.ranked],
    }
    (home / "expected.json").write_text(json.dumps(expected))
    for passing in (home / "cache", home / "locks", home / "tmp", run.folder / "previews"):
        shutil.rmtree(passing)
    shutil.make_archive(str(Path(__file__).with_name(f"format-{formats.FORMAT}")), "zip", home)
