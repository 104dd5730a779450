import json
import re
import shutil
from dataclasses import replace
from functools import partial
from html.parser import HTMLParser

import pandas as pd
import pytest
from helpers import write

from garmrec.errors import GarmrecError
from garmrec.query import Profile, Query
from garmrec.report import export, pictures, replay, snapshots, spreadsheet
from garmrec.ui.access import Photos
from garmrec.workspace import cases, formats
from garmrec.workspace.profiles import Profiles, exported


def test_profiles_are_edited_undone_and_exported(sample):
    profiles, photo_of = Profiles("sample"), partial(pictures.photo_of, sample.catalog)
    key = profiles.create("Mine").id
    profiles.rate(key, {"bottom": "b001"}, True)
    profiles.rate(key, {"bottom": "b001"}, False)
    profiles.rename(key, "Ours")
    copy, _ = profiles.add_exported(exported(profiles.find(key), photo_of).encode(), photo_of)
    assert (copy.name, copy.opinions) == ("Ours", [{"pieces": {"bottom": "b001"}, "liked": False}])
    assert profiles.undo(key).name == "Mine"
    assert profiles.undo(key).opinion_of({"bottom": "b001"}) is True
    deleted = profiles.delete(key)
    assert profiles.all() == [copy]
    profiles.restore(deleted)
    assert profiles.find(key).opinion_of({"bottom": "b001"}) is True
    with pytest.raises(GarmrecError, match="not an exported profile"):
        profiles.add_exported(b"[]", photo_of)


def test_a_profile_imports_only_where_its_garments_are(sample, tiny):
    here, there = (partial(pictures.photo_of, each.catalog) for each in (sample, tiny))
    likes = [{"pieces": {"bottom": item}, "liked": True} for item in ("b001", "gone")]
    text = exported(Profiles("sample").create("Anna", likes), here)
    assert there("bottom", "b001")  # the same id, for another garment
    with pytest.raises(GarmrecError, match="from another catalog"):
        Profiles(tiny.catalog.manifest.uid).add_exported(text.encode(), there)
    newer = json.loads(text) | {"format": formats.FORMAT + 1}
    with pytest.raises(GarmrecError, match="newer garmrec"):
        Profiles("sample").add_exported(json.dumps(newer).encode(), here)
    first_format = json.dumps({"format": 1, "name": "Anna", "opinions": likes})
    for file in (text, first_format):
        profile, left_out = Profiles("same-data-elsewhere").add_exported(file.encode(), here)
        assert (profile.opinions, left_out) == (likes[:1], 1)


def saved_case(recommender, **options):
    answer = recommender.recommend("t001", **options)
    scene = export.scene([answer])
    uid, shown = recommender.catalog.manifest.uid, snapshots.take(scene)
    case = cases.Case(uid, recommender.run_id, "Title", answer.query, shown=shown)
    return cases.save(case), scene


def without_pictures(markup):
    """The text, and each element's tag and attributes, as a browser would read them."""
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append(
        (tag, [pair for pair in attributes if pair[0] != "data-key" and pair[0] != "data-row"])
    )
    parser.handle_data = lambda text: found.extend(text.split())
    parser.feed(re.sub(r"data:image/\w+;base64,[\w+/=]+", "picture", markup))
    return found


def test_a_case_shows_what_it_showed_after_its_run_and_catalog_are_gone(tiny, home):
    case, scene = saved_case(tiny, pin_shoes="s001")
    kept = snapshots.scene(cases.get(case.id).shown)
    assert without_pictures(kept.card + kept.board) == without_pictures(scene.card + scene.board)
    assert (home / "cases" / f"{case.id}.json").stat().st_size < 250_000
    slide = replay.slide(case)
    assert "Pinned shoes: " in slide and "whole catalog" not in slide and "Replay" not in slide
    assert ">Replay<" in replay.slide(case, tiny.run_id)
    assert replay.slide(case, "sample") == slide  # a run of another catalog
    for folder in ("runs", "catalogs"):
        shutil.rmtree(home / folder)
    assert replay.slide(cases.get(case.id)) == slide


def test_an_edited_case_file_cannot_run_script_or_press_buttons(sample):
    case, _ = saved_case(sample)
    board = (
        '<script>alert(1)</script><img src="x" onerror="alert(1)"><svg onload="alert(1)"></svg>'
        '<a href="javascript:alert(1)">a</a><button data-act="alert">b</button><picture 0>'
        '<p style="background:url(//alert)">kept</p><template data-download="alert"></template>'
    )
    edited = case.shown | {"board": board, "pictures": ['"><script>alert(1)</script>'] * 99}
    slide = replay.slide(replace(case, shown=edited | {"source": "<script>"}))
    assert "alert" not in slide and "<script" not in slide and "<p>kept</p>" in slide
    assert "damaged" in replay.slide(replace(case, shown={"board": 1}))


def test_uploads_are_kept_apart_and_within_their_bounds():
    photos = Photos(max_bytes=50, max_each=2)
    first, second = (photos.keep("anna", bytes(10)) for _ in range(2))
    assert photos.find("anna", first) and not photos.find("ben", first)
    third = photos.keep("anna", bytes(10))
    assert [bool(photos.find("anna", key)) for key in (first, second, third)] == [True, False, True]
    photos.keep("ben", bytes(35))
    assert [bool(photos.find("anna", key)) for key in (first, third)] == [False, True]


def test_cases_keep_their_order():
    saved = [cases.save(cases.Case("sample", "sample", title)) for title in "abc"]
    cases.move(saved[2], -1)
    cases.move(saved[0], 1)
    cases.move(saved[1], 1)
    assert [case.title for case in cases.listed()] == ["c", "a", "b"]
    cases.edit(saved[0].id, list_name="Other")
    cases.move(saved[0], 1)  # as a tab would that still shows it in the first list
    deleted = cases.delete(saved[2])
    with pytest.raises(GarmrecError, match="has been deleted"):
        cases.move(saved[2], 1)
    cases.save(deleted)
    assert [case.title for case in cases.listed()] == ["a", "c", "b"]


def test_a_damaged_case_or_profile_does_not_hide_the_others(home):
    profiles, reasons = Profiles("sample"), []
    case, profile = cases.save(cases.Case("sample", "sample", "a")), profiles.create("Anna")
    for folder in ("cases", "profiles"):
        write(home / folder / "cut.json", '{"format": 2, "id"')
    assert cases.listed(skipped=reasons.append) == [case]
    assert profiles.all(skipped=reasons.append) == [profile]
    assert ["cut.json is damaged" in str(reason) for reason in reasons] == [True, True]


def test_users_text_stays_text():
    nasty = "</style><script>alert(1)</script>"
    built = Profile("p", "sample", nasty, [{"pieces": {"bottom": "b001"}, "liked": True}])
    page = export.page(
        nasty,
        [
            replay.slide(
                cases.Case(
                    "sample",
                    "sample",
                    nasty,
                    Query.of(top="t001", user=built),
                    note=nasty,
                    tags=[nasty],
                )
            )
        ],
    )
    assert "<script>alert" not in page and page.count("&lt;script&gt;") >= 5
    assert "http" not in page.replace("http-equiv", "").split("base64")[0]
    table = pd.DataFrame({"name": ["=1+1", " @x", "plain"], "value": [-1, 2, 3]})
    assert spreadsheet.csv(table).decode("utf-8-sig").splitlines() == [
        "name,value",
        "'=1+1,-1",
        "' @x,2",
        "plain,3",
    ]
