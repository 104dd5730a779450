import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import swatch, write, write_csv

import garmrec
from garmrec.catalog import overlap, records, splits
from garmrec.catalog.catalog import Catalog
from garmrec.evaluation import case_table, headline, held_out, mistakes, negatives, protocol
from garmrec.evaluation.case_table import Scoring
from garmrec.evaluation.intervals import Resampler
from garmrec.progress import silent
from garmrec.recommender import baselines


def figures(scores):
    return {(score.method, score.metric): score.value for score in scores}


def test_the_shipped_models_have_learned_the_planted_rules():
    scores = garmrec.evaluate("sample")
    got = figures(scores)
    assert all(s.cases and (s.low is None or 0 <= s.low <= s.value <= s.high <= 1) for s in scores)
    trivial = set(baselines.BASELINES) - {"worn-before"}
    assert {method for method, _ in got} >= {"garmrec", "no-memory", "fhn-alone", *trivial}
    for metric in ("outfit_recall@10", "shoes_recall@10", "outfit_accuracy@5"):
        assert got["garmrec", metric] > max(got[method, metric] for method in trivial)
    assert got["no-reranking", "recall@10"] > 1.8 * got["random", "recall@10"]  # the memory alone
    assert got["garmrec", "recall@10"] > 1.5 * got["popular", "recall@10"]
    assert got["garmrec", "accuracy@10"] > got["class-list", "accuracy@10"] + 0.15
    assert got["simulated-profile", "recall@10"] > got["garmrec", "recall@10"] + 0.08  # MF
    assert got["fhn-alone", "auc_matched"] > 0.85  # the FHN's match
    assert got["simulated-taste-only", "auc_users"] > 0.75  # and its taste
    assert got["random", "fitb_matched"] == pytest.approx(0.25, abs=0.04)
    assert got["same-group", "auc_matched"] == pytest.approx(0.5, abs=0.03)


def test_no_held_out_top_reaches_the_model(tiny):
    catalog = tiny.catalog
    test_tops, learned = set(catalog.split("valid", "test")["top"]), catalog.split("train")
    assert test_tops
    assert test_tops.isdisjoint(tiny.stages.top_rows[tiny.model.memory.outfits[:, 0]])
    assert test_tops.isdisjoint(tiny.stages.top_rows)
    assert test_tops.isdisjoint(held_out.of(tiny).wear.outfits["top"])
    wears = learned.drop_duplicates(["user", "top", "bottom"])["bottom"].value_counts()
    assert tiny.index.worn[wears.index].tolist() == wears.tolist()
    assert np.array_equal(tiny.index.worn, held_out.of(tiny).wear.times)


def test_a_model_is_not_judged_on_what_it_saw(tiny):
    assert garmrec.evaluate("tiny", split="valid")
    with pytest.raises(garmrec.GarmrecError, match="not on 'train'"):
        garmrec.evaluate("tiny", split="train")
    refit = garmrec.train(
        "tiny", preset="quick", epochs=1, settings={"fit_valid": True}, device="cpu"
    )
    with pytest.raises(garmrec.GarmrecError, match="trained on the valid split"):
        garmrec.evaluate("tiny", run=refit.id, split="valid")


def test_a_held_out_outfit_that_overlaps_training_is_left_out(tmp_path):
    tops = [f"t{number}" for number in range(40)]
    items = [
        [item, "top" if item in tops else "bottom", f"{item}.jpg"] for item in [*tops, "a", "b"]
    ]
    for number, (_, _, image) in enumerate(items):
        write(tmp_path / image, swatch(number))
    write_csv(tmp_path / "items.csv", [["id", "slot", "image"], *items])
    # Every top alone with each bottom; and all of them in one outfit with b, which is split by top.
    rows = [[f"{top}{b}", item, ""] for top in tops for b in "ab" for item in (top, b)]
    rows += [["all", item, ""] for item in [*tops, "b"]]
    write_csv(tmp_path / "outfits.csv", [["outfit", "item", "split"], *rows])
    garmrec.import_catalog(tmp_path, "layered")
    catalog = Catalog.open("layered")
    kept, left_out = overlap.held_out(catalog, "test")
    assert set(catalog.ids[kept["bottom"]]) == {"a"} and set(catalog.ids[left_out["bottom"]]) == {
        "b"
    }
    copied = pd.concat([catalog.outfits, kept[:1].assign(split="train")], ignore_index=True)
    assert (
        len(overlap.held_out(Catalog(catalog.manifest, outfits=copied), "test").outfits)
        == len(kept) - 1
    )
    garmrec.train("layered", preset="quick", epochs=1, device="cpu")
    scores = {s.metric: s for s in garmrec.evaluate("layered") if s.method == "garmrec"}
    assert (scores["overlap"].value, scores["overlap"].cases) == (0.5, 2 * len(kept))
    assert scores["recall@10"].cases == scores["outfit_recall@10"].cases == len(kept)


def test_few_units_give_no_interval_and_all_hits_a_wide_one():
    few = Resampler(np.repeat([1, 2, 3], 20)).mean(np.ones(60))
    assert (few.value, few.low, few.high, few.cases) == (1, None, None, 60)
    sure = Resampler(np.arange(12)).mean(np.ones(12))
    assert (sure.low, sure.high) == (pytest.approx(0.735, abs=0.001), 1)


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(held_out, "_READS", 0)
    monkeypatch.setattr(held_out, "_LEAST_SAMPLE", 100)
    monkeypatch.setattr(case_table, "_GLIMPSE", 20)
    monkeypatch.setattr(protocol, "_BRIEF", 200)


def test_a_large_catalog_is_evaluated_on_stated_samples(sample, as_if_large):
    held = held_out.of(sample)
    brief, full = (
        {(s.method, s.metric): s for s in garmrec.evaluate("sample", full=full)}
        for full in (False, True)
    )
    outfits, bottoms = ("garmrec", "outfit_recall@10"), ("garmrec", "recall@10")
    assert brief[outfits] == full[outfits]
    assert brief["garmrec", "overlap"] == full["garmrec", "overlap"]
    assert brief[outfits].cases < brief[bottoms].cases < full[bottoms].cases == len(held.pairs)
    assert len(case_table.table(sample, held, "outfits")) == brief[outfits].cases
    assert ("no-pair", outfits[1]) in full.keys() - brief.keys()
    said = protocol.described(sample, "test", full=False)
    assert f"random {brief[outfits].cases} " in said and f"the {brief[bottoms].cases} pairs" in said


def test_a_large_catalogs_pages_go_from_sample_to_sample(sample, as_if_large):
    whole = held_out.of(sample)
    scoring, tables = Scoring([sample], whole, ["bottoms"]), []
    held = scoring.so_far()
    while held:
        assert not scoring.is_stored(held)
        scoring.score(held, silent)
        assert scoring.so_far() == held
        tables.append(case_table.table(sample, held, "bottoms").set_index(["top", "bottom"]))
        held = scoring.after(held)
    assert len(tables[0]) < len(tables[1]) < len(tables[2]) == len(whole.pairs)
    assert all(table.equals(tables[2].loc[table.index]) for table in tables)
    assert Scoring([sample], whole, ["outfits"]).after(whole.searched) is None


def test_folds_keep_a_top_on_one_side_and_drop_test(tiny):
    folds = [splits.fold(tiny.catalog, number, 5) for number in range(5)]
    assert sum(len(fold.split("valid")) for fold in folds) == len(
        tiny.catalog.split("train", "valid")
    )
    for fold in folds:
        assert fold.split("test").empty
        assert set(fold.split("valid")["top"]).isdisjoint(fold.split("train")["top"])


def test_negatives_are_what_they_claim(sample):
    outfits, groups = sample.catalog.outfits, np.arange(len(sample.catalog.items)) % 2
    within_groups = outfits[groups[outfits["top"]] == groups[outfits["bottom"]]]
    catalog = Catalog(sample.catalog.manifest, outfits=within_groups)
    catalog.classes["group"] = groups
    held = held_out.Cases(catalog, "test", ("train",))

    def distinct(outfits):
        return set(map(tuple, records.pieces(outfits)))

    trials, true = negatives.trials(held), distinct(held.complete)
    matched, questions = trials["_matched"].negatives, records.pieces(trials["_matched"].questions)
    assert len(matched) == pytest.approx(10 * len(true), rel=0.01)
    assert (groups[matched["top"]] == groups[matched["bottom"]]).all()
    assert set(matched["bottom"]) <= set(held.complete["bottom"])
    assert true.isdisjoint(distinct(matched))
    assert ((questions[:, 1:] != questions[:, :1]).sum(2) == 1).all()
    assert distinct(trials["_users"].negatives) <= true


@pytest.mark.parametrize("split", ["test", "valid"])
@pytest.mark.parametrize("row", ["outfits", "bottoms"])
def test_the_error_table_adds_up_to_the_report(tiny, row, split):
    scores = garmrec.evaluate("tiny", split=split)
    got, table = figures(scores), case_table.table(tiny, held_out.of(tiny, split), row)
    prefix = "outfit_" * (row == "outfits")
    for column, metric in (("hit in five", "accuracy@5"), ("exact", "recall@10")):
        assert table[column].mean() == got["garmrec", prefix + metric]
    if row == "outfits":
        assert (
            table["shoes hits"].sum() / table["shoes cases"].sum()
            == got["garmrec", "shoes_recall@10"]
        )
        exposure = next(s for s in scores if (s.method, s.metric) == ("garmrec", "exposure@10"))
        ((item, share),) = mistakes.most_shown(table, case_table.SHOWN, 1).items()
        assert (tiny.catalog.ids[item], share) == (exposure.item, exposure.value)
    if split == "test":  # training has measured what the board quotes
        assert headline.stored(tiny)[prefix + "recall@10"]["value"] == table["exact"].mean()
    assert set(table["stage"]) <= {"shown", *case_table.faults(tiny, row)}
    assert ((table["stage"] == "shown") == table["exact"]).all()
    for own in (table, mistakes.select(table, {"colour": [table["colour"][0]]})):
        assert mistakes.confusion(own, "colour").to_numpy().sum() == len(own)
    weakest = mistakes.slices(table).iloc[0]
    assert len(mistakes.select(table, {weakest["facet"]: [weakest["value"]]})) == weakest["cases"]
    assert weakest["low"] < weakest["rate"] + 1e-9 < weakest["high"] + 2e-9


def test_cases_that_were_stopped_go_on_where_they_were(sample, monkeypatch, home):
    def stop(label, done, total):
        if done > 300:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        case_table.table(sample, held_out.of(sample), "bottoms", stop)
    asked, pools = [], sample.stages.recall.suitable_pools
    monkeypatch.setattr(
        sample.stages.recall,
        "suitable_pools",
        lambda tops, *rest: asked.append(len(tops.keys)) or pools(tops, *rest),
    )
    resumed = case_table.table(sample, held_out.of(sample), "bottoms")
    assert sum(asked) == len(resumed) - 3 * case_table.CHUNK
    shutil.rmtree(home / "cache")
    assert resumed.equals(case_table.table(sample, held_out.of(sample), "bottoms"))


@pytest.mark.downloads
def test_held_out_tops_can_be_given_as_uploads(tiny):
    got = figures(garmrec.evaluate("tiny", split="valid", photos=True))
    for metric in ("outfit_recall@10", "recall@10", "accuracy@5"):
        assert got["as-photo", metric] == pytest.approx(got["garmrec", metric], abs=0.05)
    assert got["on-clutter", "map@10"] != got["as-photo", "map@10"]
    with pytest.raises(garmrec.GarmrecError, match="can be given uploads"):
        garmrec.evaluate("tiny", run="popular", photos=True)
