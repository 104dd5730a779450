import json
import zipfile

import pandas as pd
import pytest
from helpers import ROOT, write

import garmrec
from garmrec.errors import GarmrecError
from garmrec.report import export, replay
from garmrec.store import cases, formats
from garmrec.store.profiles import Profiles

WORKSPACES = ROOT / "tests" / "workspaces"


@pytest.mark.parametrize("version", range(1, formats.FORMAT + 1))
def test_a_workspace_of_each_format_opens_whole(home, version):
    zipfile.ZipFile(WORKSPACES / f"format-{version}.zip").extractall(home)
    expected = json.loads((home / "expected.json").read_text())
    assert garmrec.list_catalogs()[1:] == expected["catalogs"]
    assert garmrec.list_users("kept") == expected["users"]
    answer = garmrec.recommend(catalog="kept", top="t001", user=expected["users"][-1]["id"], k=3)
    assert [o.ids for o in answer.outfits] == expected["outfits"]
    assert [b.id for b in answer.ranked] == expected["ranked"]
    (case,) = cases.listed()
    assert "A kept note" in replay.slide(case) and "Best outfits" in replay.slide(case)
    assert garmrec.evaluate("ids")


def test_a_newer_workspace_gets_a_plain_refusal(home):
    write(home / "catalogs" / "future" / "catalog.json", {"format": formats.FORMAT + 1})
    with pytest.raises(GarmrecError, match="newer garmrec"):
        garmrec.load("future")


def test_profiles_are_edited_undone_and_exported():
    profiles = Profiles("sample")
    key = profiles.create("Mine").id
    profiles.rate(key, {"bottom": "b001"}, True)
    profiles.rate(key, {"bottom": "b001"}, False)
    profiles.rename(key, "Ours")
    copy = profiles.add_exported(profiles.find(key).export().encode())
    assert (copy.name, copy.opinions) == ("Ours", [{"pieces": {"bottom": "b001"}, "liked": False}])
    assert profiles.undo(key).name == "Mine"
    assert profiles.undo(key).opinion_of({"bottom": "b001"}) is True
    profiles.delete(key)
    assert profiles.all() == [copy]
    with pytest.raises(GarmrecError, match="not an exported profile"):
        profiles.add_exported(b"[]")


def test_cases_keep_their_order():
    saved = [cases.save(cases.Case("sample", "sample", title, item="t001")) for title in "abc"]
    cases.move(saved[2], -1)
    cases.move(saved[0], 1)
    cases.move(saved[1], 1)
    assert [case.title for case in cases.listed()] == ["c", "a", "b"]


def test_users_text_stays_text():
    nasty = "</style><script>alert(1)</script>"
    built = {"name": nasty, "opinions": [{"pieces": {"bottom": "b001"}, "liked": True}]}
    page = export.page(
        nasty,
        [
            replay.slide(
                cases.Case(
                    "sample",
                    "sample",
                    nasty,
                    item="t001",
                    note=nasty,
                    tags=[nasty],
                    built_profile=built,
                )
            )
        ],
    )
    assert "<script>alert" not in page and page.count("&lt;script&gt;") >= 5
    assert "http" not in page.replace("http-equiv", "").split("base64")[0]
    table = pd.DataFrame({"name": ["=1+1", " @x", "plain"], "value": [-1, 2, 3]})
    assert export.csv(table).decode("utf-8-sig").splitlines() == [
        "name,value",
        "'=1+1,-1",
        "' @x,2",
        "plain,3",
    ]
