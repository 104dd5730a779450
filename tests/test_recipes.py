"""Carry out the "How to add" recipes of docs/architecture.md on a copy of the package."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, write

#: Runs the recipes' commands, and prints what a reader would then find.
FOLLOW_UP = """
import contextlib, io, json, sys
import garmrec, garmrec.cli

with contextlib.redirect_stdout(io.StringIO()) as printed:
    garmrec.cli.main(["settings"])
found = {"settings": printed.getvalue(), "torch for settings": "torch" in sys.modules}
before = garmrec.load("tiny").model
for words in json.loads(sys.argv[1]):
    assert not garmrec.cli.main(words), words
runs = garmrec.list_runs("tiny")

import numpy as np, torch
from streamlit.testing.v1 import AppTest
from garmrec.evaluation.sweeps import results
from garmrec.workspace import runs as records

shown = garmrec.load("tiny")
rows = shown.index.bottom_rows
appeal = shown.index.encoded(rows)["appeal"][:, 0]
found["fit"] = np.corrcoef(appeal, np.log(shown.index.worn[rows]))[0, 1]
found["ridge"] = shown.model.settings.appeal.ridge
found["copied"] = torch.equal(shown.model.fhn.users, before.fhn.users)

(sweep,) = [run for run in records.listed(shown.catalog.manifest) if run.sweep]
table = results.read(sweep).query("metric == 'auc_matched'")
found["rivals"] = dict(zip(table["method"], table["value"]))

newest = garmrec.load("tiny", run=runs[0]["id"])
found["backbone"] = [newest.model.metadata.backbone.name, newest.model.projection.learned]
found["outfits"] = len(newest.recommend("t001").outfits)

scores = garmrec.evaluate("tiny").to_frame().query("metric == 'auc'").set_index("method")
found["baseline"] = scores.loc[["least-worn", "popular"], "value"].tolist()
least = garmrec.recommend(catalog="tiny", run="least-worn", top="t001").outfits[0]
found["least worn"] = bool(shown.index.worn[least.rows["bottom"]] <= shown.index.worn[rows].min())

page = AppTest.from_string(
    "from garmrec.workspace import catalogs\\n"
    "from garmrec.ui import train\\n"
    "train._form(catalogs.manifest('tiny'))",
    default_timeout=60,
).run()
found["tabs"] = [tab.label for tab in page.tabs]
found["numbers"] = [number.label for number in page.number_input]
found["offered"] = next(box.options for box in page.selectbox if box.label == "Backbone")
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def found(tmp_path_factory, trained_home):
    root = tmp_path_factory.mktemp("recipes")
    shutil.copytree(ROOT / "garmrec", root / "garmrec")
    home = shutil.copytree(trained_home, root / "home")
    for shipped in ("assets", "checkpoints"):
        shutil.copytree(ROOT / shipped, root / shipped)
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    recipes = page[page.index("### A part") : page.index("### Other things")]
    commands = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", recipes, re.DOTALL):
        if language == "sh":
            commands.append(shlex.split(block.replace(" shop ", " tiny "))[1:])
            continue
        verb, path = re.match(r"# (Save as|Add to the end of) (\S+)", block).groups()
        start = "" if verb == "Save as" else (root / path).read_text(encoding="utf-8") + "\n\n"
        write(root / path, start + block)
    done = subprocess.run(
        [sys.executable, "-c", FOLLOW_UP, json.dumps(commands)],
        cwd=root,
        env=os.environ | {"GARMREC_HOME": str(home), "PYTHONPATH": str(root)},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_the_part_is_set_trained_stored_and_encoded(found):
    assert "appeal.ridge" in found["settings"] and not found["torch for settings"]
    assert found["ridge"] == 1 and found["copied"]
    assert found["fit"] > 0.7
    assert {"Appeal", "Blend"} < set(found["tabs"]) and "Ridge" in found["numbers"]


def test_the_rival_trains_as_itself(found):
    own = found["rivals"].pop("Bilinear")
    assert own > 0.56  # untrained, it scores every outfit 0, which is an AUC of 0.5
    assert "GP-BPR" in found["rivals"] and own not in found["rivals"].values()


def test_the_backbone_is_trained_on_and_offered(found):
    assert found["backbone"] == ["thumbnail", 108] and found["outfits"] == 10
    assert {"dinov2", "thumbnail", "timm/resnet18.a1_in1k"} < set(found["offered"])


def test_the_baseline_is_scored_and_can_be_asked(found):
    assert sum(found["baseline"]) == pytest.approx(1) and found["least worn"]
