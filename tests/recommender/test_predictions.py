"""Outside predictions go in, and every top's outfits come out."""

import re

import pandas as pd
import pytest
from helpers import ROOT, command, objects, write
from ranges import Range

import garmrec
from garmrec import cli
from garmrec.jobs import catalogs as importing
from garmrec.jobs import requests
from garmrec.workspace import runs

TABLE = "top,rank,bottom,shoes,score\nt5,1,b0,s0,0.5\nt5,2,b1,s1,0.25\nt4,1,b2,,\n"


@pytest.fixture
def shop(tmp_path):
    """Its test top t5 was worn with each of the four bottoms."""
    garmrec.import_catalog(Range(tmp_path / "shop").write(), "shop")
    return lambda text, name="p.csv": garmrec.add_run("shop", write(tmp_path / name, text))


def figures(catalog, run, **options):
    scores = garmrec.evaluate(catalog, run=run, **options)
    return {score.metric: score.value for score in scores if score.method == "garmrec"}


def listed(run, top="t5", **options):
    answer = garmrec.recommend(catalog="shop", run=run.id, top=top, **options)
    return [(*outfit.ids.values(), outfit.scores()["score"]) for outfit in answer.outfits]


def test_the_export_is_what_recommend_gives_and_scores_the_same_when_added(tmp_path):
    written = command("recommend", "--all", "--out", tmp_path / "all.csv", "--json")
    assert objects(written.stdout)[0]["outfits"] == 10 * len(garmrec.list_tops())
    run = command("add-run", "sample", tmp_path / "all.csv").stdout.strip()
    garmrec.recommend(all=True, run=run, out=tmp_path / "again.parquet")
    run = garmrec.add_run("sample", tmp_path / "again.parquet").id
    for top in ("t001", "t077"):
        own, added = (garmrec.recommend(top=top, run=r).to_frame() for r in (None, run))
        pd.testing.assert_frame_equal(added, own[added.columns])
    trained, added = figures("sample", None), figures("sample", run)
    for metric in ("outfit_recall@10", "shoes_recall@10", "outfit_accuracy@5", "exposure@10"):
        assert added[metric] == trained[metric]
    assert added["recall@10"] == added["outfit_recall@10"] and "auc" not in added
    assert "map@10" in added and "map@60" in trained and not {"map@20", "recall@60"} & added.keys()


def test_the_export_takes_the_options_of_a_question():
    options = {"user": "sim-denim", "k": 3, "pin_shoes": "s001", "category": "jeans"}
    options["settings"] = {"ranking.popularity": 0.1}
    table = garmrec.recommend(all=True, **options).set_index("top")
    for top in table.index.unique()[::40]:
        one = garmrec.recommend(top=top, **options).to_frame()
        assert (
            table.loc[top, ["bottom", "shoes", "score"]].values.tolist()
            == one[["bottom", "shoes", "score"]].values.tolist()
        )
    assert set(table["user"]) == {"sim-denim"}
    with pytest.raises(garmrec.GarmrecError, match=".csv or .parquet"):
        garmrec.recommend(all=True, out="outfits.xlsx")


def test_unknown_ids_are_reported_and_a_missing_top_is_a_miss(shop):
    rows = ["t5,1,gone,s0", *(f"t5,{n},b0,s0" for n in range(2, 11)), "t5,11,b1,s1", "t5,2,b0,s0"]
    run = shop(
        "\n".join(["top,rank,bottom,shoes", *rows, "t1,1,b1,gone", "t9,1,b0,", "t1,101,b0,"])
    )
    report = run.predictions
    causes = {skipped["cause"]: skipped["cases"] for skipped in report["skipped"]}
    assert causes.pop("unknown shoes, whose rows are kept without them") == ["p.csv, row 14: gone"]
    assert causes["rows with an unknown bottom"] == ["p.csv, row 2: gone"]
    assert report["kept"] + sum(map(len, causes.values())) == report["rows"] == 15
    assert (report["missing_tops"], report["missing_cases"]) == (
        5,
        {"valid": [4, 4], "test": [0, 4]},
    )
    assert figures("shop", run.id)["outfit_recall@10"] == 1 / 4  # b1 does not move up to rank 10
    assert figures("shop", run.id, split="valid")["outfit_recall@10"] == 0
    assert listed(run, "t1") == [("t1", "b1", None)] and listed(run, "t4") == []


def test_a_user_gets_their_own_list_or_else_the_one_for_anyone(shop):
    run = shop("top,rank,bottom,user\nt5,1,b0,\nt5,1,b3,u1\nt5,1,b2,nobody\n")
    assert [listed(run, user=user)[0][1] for user in (None, "u0", "u1")] == ["b0", "b0", "b3"]
    assert figures("shop", run.id)["recall@10"] == 2 / 4
    assert "shoes_recall@10" not in figures("shop", run.id, against="popular")  # it lists none


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.replace(",", ";").replace(".", ","),
        ("My model\n\n" + TABLE.replace("top,rank,bottom", "Top ID,RANK,bottom_id")).encode(
            "utf-16"
        ),
        "\n".join(f"{number or ''},{line}" for number, line in enumerate(TABLE.splitlines())),
        TABLE.replace(",1,", ",1.0,").replace("\n", "\r\n,,,,\r\n"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(shop, saved):
    assert listed(shop(saved)) == [("t5", "b0", "s0", 0.5), ("t5", "b1", "s1", 0.25)]


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        (TABLE.replace("t5,1", "t5,0"), "p.csv", "row 2: the rank is '0'.*start at 1"),
        (TABLE.replace("t5,2", "t5,1"), "p.csv", "two different outfits of rank 1"),
        (TABLE.replace("0.5", "high"), "p.csv", "the score 'high' is not a number"),
        (TABLE.replace("0.5", '"0,5"'), "p.csv", "the score '0,5' is not a number"),
        (TABLE.replace("rank", "place"), "p.csv", "columns top, rank, bottom"),
        (TABLE.replace(",b", ",x").replace(",xottom", ",bottom"), "p.csv", "No row names a top"),
        ("top,rank,bottom\n", "p.csv", "no rows"),
        (TABLE, "p.parquet", "not a Parquet file"),
        (TABLE, "p.py", "CSV, TSV"),
    ],
)
def test_a_table_that_cannot_be_used_names_the_cause_and_stores_nothing(shop, text, name, cause):
    with pytest.raises(garmrec.GarmrecError, match=cause):
        shop(text, name)
    assert not garmrec.list_runs("shop")


@pytest.mark.parametrize("score", ["1,234.5", "1.234,5", "1 234,5"])
def test_a_score_may_have_its_thousands_marked(shop, score):
    assert listed(shop(f'top,rank,bottom,score\nt5,1,b0,"{score}"\n')) == [("t5", "b0", 1234.5)]


def test_odd_ids_survive_a_spreadsheet_safe_export_and_a_data_frame(tmp_path):
    odd = Range(tmp_path / "odd")
    names = {"b0": "=1+1", "b1": "007", "s0": "12", "s1": "13"}
    odd.items = {names.get(item, item): values for item, values in odd.items.items()}
    odd.outfits = [[names.get(cell, cell) for cell in row] for row in odd.outfits]
    garmrec.import_catalog(odd.write(), "shop")
    garmrec.recommend(all=True, catalog="shop", run="popular", out=tmp_path / "out.csv")
    assert ",'=1+1," in (tmp_path / "out.csv").read_text()
    assert {o[1] for o in listed(garmrec.add_run("shop", tmp_path / "out.csv"))} >= {"=1+1", "007"}
    frame = pd.DataFrame({"top": "t5", "rank": [1, 2], "bottom": "007", "shoes": [12, None]})
    assert listed(garmrec.add_run("shop", frame)) == [
        ("t5", "007", "12", None),
        ("t5", "007", None),
    ]
    with pytest.raises(garmrec.GarmrecError, match="leading zeros"):
        garmrec.add_run("shop", frame.assign(bottom=7))


def test_a_function_is_asked_for_each_user_and_its_run_lends_no_model(shop):
    def by_user(top, user):
        return [("b2", "s0"), "b3"] if user == "u1" else ["b0", "b1"]

    run = garmrec.add_run("shop", by_user)
    assert run.name == "by_user" and figures("shop", None)["recall@10"] == 1
    assert garmrec.list_runs("shop")[0]["active"] and runs.on_show(lenders=True) == ["sample"]
    with pytest.raises(garmrec.GarmrecError, match="have no model"):
        requests.training("shop", models=["fhn"], device="cpu")
    with pytest.raises(garmrec.GarmrecError, match="have no model"):
        importing.borrow_model("shop", "shop")
    with pytest.raises(garmrec.GarmrecError, match="ranking settings"):
        garmrec.evaluate("shop", settings={"ranking.match": 0})


def test_the_example_in_the_docs_runs(capsys):
    (code,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/own-recommender.md").read_text(), re.S
    )
    names = {}
    exec(code, names)
    recall = names["scores"].query("metric == 'outfit_recall@10'").set_index("method")["value"]
    assert recall["garmrec"] > 2 * recall["random"]
    assert recall["difference"] == pytest.approx(recall["garmrec"] - recall["run sample"])
    assert "Answer for 't001'" in capsys.readouterr().out


def test_an_answer_is_brief_in_a_terminal_and_a_board_in_a_notebook():
    answer = garmrec.recommend(top="t001", user="sim-denim")
    assert len(repr(answer).splitlines()) == 5 and answer.outfits[0].ids["bottom"] in repr(answer)
    frame, shown = answer.to_frame(), answer._repr_html_()
    terms = frame[["fhn", "popularity", "group", "cloth", "taste"]].sum(axis=1)
    assert frame["rank"].tolist() == [*range(1, 11)] and (terms == frame["score"]).all()
    assert (
        shown.startswith("<iframe") and "Sketches from memory" in shown and "<script" not in shown
    )


def test_a_verdict_says_how_many_cases_have_no_list(shop, capsys):
    run = shop("top,rank,bottom\nt1,1,b0\n")
    assert cli.main(["evaluate", "shop", "--run", run.id, "--against", "popular"]) == 0
    assert "“p” has no list for 4 of the 4 cases" in capsys.readouterr().out
