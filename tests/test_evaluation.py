import shutil

import numpy as np
import pytest

import garmrec
from garmrec.catalog import splits
from garmrec.evaluation import baselines, bottoms, lists, mistakes, negatives, outfits
from garmrec.evaluation.held_out import HeldOut


def figures(scores):
    return {(score.method, score.metric): score.value for score in scores}


def test_the_shipped_models_have_learned_the_planted_rules():
    scores = garmrec.evaluate("sample")
    got = figures(scores)
    assert all(0 <= s.low <= s.value <= s.high <= 1 for s in scores)
    assert {method for method, _ in got} >= {"garmrec", "no-memory", *baselines.BASELINES}
    assert got["no-reranking", "recall@10"] > 1.8 * got["random", "recall@10"]  # the memory alone
    assert got["garmrec", "recall@10"] > 1.5 * got["popular", "recall@10"]
    assert got["garmrec", "accuracy@10"] > got["class-list", "accuracy@10"] + 0.15
    assert got["simulated-profile", "recall@10"] > got["garmrec", "recall@10"] + 0.08  # MF
    assert got["garmrec", "auc_matched"] > 0.85  # the FHN's match
    assert got["simulated-taste-only", "auc_users"] > 0.75  # and its taste
    assert got["random", "fitb_matched"] == pytest.approx(0.25, abs=0.04)
    assert got["same-group", "auc_matched"] == 0.5


def test_it_scores_what_recommend_returns(tiny):
    held = HeldOut(tiny)
    lists = bottoms.method_lists(tiny, held, stages=False)["garmrec"]
    ids, users = tiny.catalog.ids, tiny.catalog.users["id"]
    for case, rows in list(zip(held.pairs, lists, strict=True))[::7]:
        answer = tiny.recommend(ids[case[0]], users[case[4]])
        assert [bottom.row for bottom in answer.ranked] == rows[:10].tolist()
        best = answer.outfits[0]
        outfit = np.array([[case[0], -1, best.rows["bottom"], best.rows["shoes"], case[4]]])
        assert outfits.fhn_scorer(tiny, held)(outfit) == best.score


def test_no_held_out_top_reaches_the_model(tiny):
    catalog = tiny.catalog
    test_tops, learned = set(catalog.split("test")["top"]), catalog.split("train", "valid")
    assert test_tops
    assert test_tops.isdisjoint(tiny.top_rows[tiny.model.memory.outfits[:, 0]])
    assert test_tops.isdisjoint(tiny.top_rows)
    assert test_tops.isdisjoint(HeldOut(tiny).training[:, 0])
    wears = learned.drop_duplicates(["user", "top", "bottom"])["bottom"].value_counts()
    assert tiny.index.worn[wears.index].tolist() == wears.tolist()
    assert tiny.index.worn.sum() == wears.sum()


def test_a_model_is_not_judged_on_what_it_saw(tiny):
    with pytest.raises(garmrec.GarmrecError, match="trained on the valid split"):
        garmrec.evaluate("tiny", split="valid")


def test_folds_keep_a_top_on_one_side_and_drop_test(tiny):
    folds = [splits.fold(tiny.catalog, number, 5) for number in range(5)]
    assert sum(len(fold.split("valid")) for fold in folds) == len(
        tiny.catalog.split("train", "valid")
    )
    for fold in folds:
        assert fold.split("test").empty
        assert set(fold.split("valid")["top"]).isdisjoint(fold.split("train")["top"])


def test_negatives_are_what_they_claim(sample):
    held = HeldOut(sample)
    groups = np.zeros(len(sample.catalog.items), int)
    held.catalog = type(sample.catalog)(sample.catalog.manifest)
    held.complete = held.complete[held.complete[:, 0] % 2 == held.complete[:, 2] % 2]
    groups[1::2] = 1
    held.catalog.classes["group"] = groups
    trials, true = negatives.trials(held), {tuple(outfit[:4]) for outfit in held.complete}
    matched = trials["_matched"]
    assert len(matched.negatives) == pytest.approx(10 * len(true), rel=0.01)
    assert (groups[matched.negatives[:, 0]] == groups[matched.negatives[:, 2]]).all()
    assert set(matched.negatives[:, 2]) <= set(held.complete[:, 2])
    assert true.isdisjoint(tuple(outfit[:4]) for outfit in matched.negatives)
    assert ((matched.questions[:, 1:] != matched.questions[:, :1]).sum(2) == 1).all()
    assert all(tuple(outfit[:4]) in true for outfit in trials["_users"].negatives)


def test_the_class_list_takes_one_of_each_common_class(sample):
    held = HeldOut(sample)
    fixed = baselines.lists(held, held.pairs[:2, 0], 10)["class-list"]
    kinds = sample.catalog.classes["both"]
    assert (fixed[0] == fixed[1]).all()
    assert len(set(kinds[fixed[0]])) == 10
    assert kinds[fixed[0, 0]] == np.bincount(kinds, held.worn[:-1]).argmax()


def test_the_error_table_adds_up_to_the_report(tiny):
    got, table = figures(garmrec.evaluate("tiny")), mistakes.cases(tiny)
    for column, metric in (
        ("hit", "accuracy@10"),
        ("hit in five", "accuracy@5"),
        ("exact", "recall@10"),
    ):
        assert table[column].mean() == got["garmrec", metric]
    assert ((table["stage"] == "shown") == table["exact"]).all()
    assert mistakes.confusion(table, "colour").to_numpy().sum() <= len(table)
    weakest = mistakes.slices(table).iloc[0]
    assert len(mistakes.select(table, {weakest["facet"]: [weakest["value"]]})) == weakest["cases"]
    assert weakest["low"] < weakest["rate"] + 1e-9 < weakest["high"] + 2e-9


def test_cases_that_were_stopped_go_on_where_they_were(sample, monkeypatch, home):
    def stop(label, done, total):
        if done > 300:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mistakes.cases(sample, stop)
    asked, recalled = [], lists.recalled
    monkeypatch.setattr(
        lists, "recalled", lambda r, tops: asked.append(len(tops)) or recalled(r, tops)
    )
    resumed = mistakes.cases(sample)
    assert sum(asked) == len(resumed) - 3 * lists.CHUNK
    shutil.rmtree(home / "cache")
    assert resumed.equals(mistakes.cases(sample))
