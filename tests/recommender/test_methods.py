"""One suite for every method: a trained run, each baseline and a table of predictions."""

import numpy as np
import pytest

import garmrec
from garmrec.arrays import ABSENT, Vocabulary, gather
from garmrec.catalog import records
from garmrec.catalog.catalog import Catalog
from garmrec.evaluation import case_table, held_out, list_figures
from garmrec.query import Query
from garmrec.recommender import baselines
from garmrec.report import export, trace


@pytest.fixture(params=["trained", "predictions", *baselines.BASELINES])
def method(request, tiny):
    if request.param == "predictions":
        outfits = garmrec.recommend(all=True, catalog="tiny", k=60)
        return garmrec.load("tiny", run=garmrec.add_run("tiny", outfits).id)
    return tiny if request.param == "trained" else garmrec.load("tiny", run=request.param)


def test_what_is_scored_is_what_recommend_returns(method):
    held, catalog = held_out.of(method), method.catalog
    lists, second_row = (
        list_figures.outfits_listed(method, held.pairs),
        list_figures.bottoms_listed(method, held),
    )
    for case, listed, rows in list(zip(held.pairs, lists, second_row, strict=True))[::11]:
        answer = method.recommend(catalog.ids[case["top"]], catalog.users["id"][case["user"]])
        assert [bottom.row for bottom in answer.ranked] == rows[:10].tolist()
        for slot in ("bottom", "shoes"):
            assert [outfit.rows[slot] for outfit in answer.outfits] == listed[slot].tolist()
        if method.can_score and answer.outfits[0].terms:
            best = records.of_columns(**answer.outfits[0].rows, user=case["user"])[None]
            assert method.score(best) == answer.outfits[0].score
    scores = garmrec.evaluate("tiny", run=method.run_id)
    recall = next(s for s in scores if (s.method, s.metric) == ("garmrec", "outfit_recall@10"))
    assert recall.value == case_table.table(method, held, "outfits")["exact"].mean() > 0


def test_filters_and_pins_hold_one_by_one_and_in_a_batch(method):
    catalog = method.catalog
    tops, shown = catalog.rows("top")[:3], method.recommend("t001").outfits[0]
    category = catalog.items["category"][shown.rows["bottom"]]
    for options in ({"category": category}, {"pin_shoes": shown.ids["shoes"]}):
        lists = method.best_outfits(tops, Query.of(k=4, **options))
        for top, listed in zip(tops, lists.outfits, strict=True):
            outfits = method.recommend(catalog.ids[top], k=4, **options).outfits
            assert [o.rows["bottom"] for o in outfits] == records.having(listed, "bottom")[
                "bottom"
            ].tolist()
        outfits = method.recommend("t001", **options).outfits
        assert outfits and all(
            o.ids["shoes"] == shown.ids["shoes"]
            if "pin_shoes" in options
            else catalog.items["category"][o.rows["bottom"]] == category
            for o in outfits
        )


def test_it_can_be_shown_and_asked_why(method):
    answer = method.recommend("t002")
    board = export.slide(answer)
    assert board.count('data-key="outfit') == 10 and "held-out pairs" in board
    assert "number 2" in trace.trace(answer, answer.outfits[1].ids["bottom"], outfit_first=True)
    for mistake in ({"profile": "nobody"}, {"k": 0}):
        with pytest.raises(garmrec.GarmrecError):
            method.recommend("t002", **mistake)


def test_a_baseline_scores_the_same_alone_and_beside_a_model(tiny):
    beside = {(s.metric, s.value) for s in garmrec.evaluate("tiny") if s.method == "same-group"}
    alone = garmrec.evaluate("tiny", run="same-group")
    own = {(s.metric, s.value) for s in alone if s.method == "garmrec"}
    assert {pair for pair in beside if "wins" not in pair[0]} <= own


def test_the_stronger_baselines_know_the_group_the_pairs_and_the_user(tiny):
    catalog, pairs = Catalog(tiny.catalog.manifest), held_out.of(tiny).pairs
    groups = catalog.classes["group"] = np.arange(len(catalog.items)) % 2
    methods = {baseline.name: baseline for baseline in baselines.beside(catalog, ("train",))}
    found = {
        n: m.best_outfits(pairs["top"], Query(k=5), users=pairs["user"]).outfits
        for n, m in methods.items()
    }
    for name in ("same-group", "group-class-list"):
        for slot in ("bottom", "shoes"):
            assert (groups[found[name][slot]] == groups[pairs["top"], None]).all()
    assert len(set(catalog.classes["both"][found["group-class-list"]["bottom"][0]])) == 5
    training = catalog.split("train")
    own = training[training["user"] == pairs["user"][0]]["bottom"].value_counts()
    assert own[found["worn-before"]["bottom"][0]].tolist() == own[:5].tolist()
    together = training.value_counts(["bottom", "shoes"])
    counts = [together.get((case["bottom"], case["shoes"]), 0) for case in pairs]
    assert methods["pair-count"].score(pairs).tolist() == counts
    tried = np.repeat(pairs[0], len(never := np.setdiff1d(training["bottom"], own.index)) + 1)
    tried["bottom"] = [own.index[-1], *never]
    assert methods["worn-before"].score(tried).argmax() == 0


def test_the_class_list_takes_one_of_each_common_kind():
    method = garmrec.load("sample", run="class-list")
    catalog, kinds = method.catalog, method.catalog.classes["both"]
    first, second = method.best_outfits(catalog.rows("top")[:2], Query()).outfits["bottom"]
    assert (first == second).all() and len(set(kinds[first])) == 10
    assert kinds[first[0]] == np.bincount(kinds, method.wear.times * (catalog.slots == 1)).argmax()


def test_a_vocabulary_and_gather_keep_absent_rows_absent():
    assert Vocabulary(["b", "a"]).rows([["a", "c"], ["b", "a"]]).tolist() == [[1, ABSENT], [0, 1]]
    assert Vocabulary(np.array([7, ABSENT, ABSENT, 3])).rows([3, ABSENT]).tolist() == [3, ABSENT]
    assert Vocabulary([]).rows("a") == ABSENT
    assert gather(np.array([[1, 2], [3, 4]]), [1, ABSENT]).tolist() == [[3, 4], [0, 0]]
