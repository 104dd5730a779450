import json
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT, write

import garmrec
from garmrec.errors import GarmrecError
from garmrec.evaluation import flagged
from garmrec.query import FHN_ALONE
from garmrec.report import replay
from garmrec.workspace import cases, flags, formats, votes

WORKSPACES = ROOT / "tests" / "workspaces"


def unpack(name, home):
    file = WORKSPACES / f"{name}.zip"
    if name == "today":
        file = home.with_suffix(".zip")
        subprocess.run([sys.executable, WORKSPACES / "make.py", file], check=True)
    zipfile.ZipFile(file).extractall(home)


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-2-release", "today"])
def test_a_workspace_of_each_format_opens_whole(home, name):
    unpack(name, home)
    expected = json.loads((home / "expected.json").read_text())
    assert garmrec.list_catalogs()[1:] == expected["catalogs"]
    assert garmrec.list_users("kept") == expected["users"]
    answer = garmrec.recommend(catalog="kept", top="t001", user=expected["users"][-1]["id"], k=3)
    assert [o.ids for o in answer.outfits] == expected["outfits"]
    assert [b.id for b in answer.ranked] == expected["ranked"]
    case = cases.listed()[0]
    assert "A kept note" in replay.slide(case) and "Best outfits" in replay.slide(case)
    assert (">Replay<" in replay.slide(case)) == (case.shown is None)
    assert garmrec.evaluate("ids")


def test_a_newer_workspace_gets_a_plain_refusal(home):
    write(home / "catalogs" / "future" / "catalog.json", {"format": formats.FORMAT + 1})
    with pytest.raises(GarmrecError, match="newer garmrec"):
        garmrec.load("future")


def test_the_cases_flags_and_votes_of_format_2_keep_their_questions(home):
    unpack("format-2-release", home)
    model, (liked, narrowed) = garmrec.load("kept"), cases.listed()
    assert liked.query.profile.opinions == [{"pieces": {"bottom": "b002"}, "liked": True}]
    query, photo = narrowed.query, model.catalog.photo(model.catalog.row("top", "t002"))
    assert (query.start.photo.data, query.start.photo.crop) == (photo, (0, 0, 1, 0.9))
    assert (query.pins, query.ranking, narrowed.beside) == (
        {"shoes": "s001"},
        FHN_ALONE,
        "sim-denim",
    )
    assert len(query.values("bottom", "not_colour")) == 1
    assert "Pinned shoes" in replay.slide(narrowed, model.run_id)
    assert cases.get(cases.edit(narrowed.id, note="New").id).query == query

    uid = model.catalog.manifest.uid
    (flag,) = flags.listed(uid)
    assert flag.query.profile == "sim-denim" and flagged.standings(model, [flag]) == ["shown"]
    assert len(votes.ballots(votes.open_one(uid))) == 1
    outside = next(run for run in garmrec.list_runs("kept") if run["kind"] == "predictions")
    assert len(garmrec.recommend(catalog="kept", run=outside["id"], top="t001").outfits) == 2


def test_a_replace_and_a_delete_of_format_2_can_be_undone(home):
    unpack("format-2-release", home)
    newer, older = (run["id"] for run in garmrec.list_runs("ids"))
    for name in ("ids", "gone"):
        garmrec.undo(name)
        assert garmrec.evaluate(name)
    runs = {run["id"]: (run["active"], run["current"]) for run in garmrec.list_runs("ids")}
    assert runs == {newer: (False, False), older: (True, True)}
    garmrec.redo("ids")
    assert [run["id"] for run in garmrec.list_runs("ids") if run["active"]] == [newer]
    assert garmrec.evaluate("ids")
