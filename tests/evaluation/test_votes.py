"""Blind votes, from the drawing of pairs to the tally."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest

import garmrec
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.evaluation.votes import starting
from garmrec.evaluation.votes.blinding import UnknownPairError, Voter
from garmrec.evaluation.votes.starting import STYLISTS
from garmrec.evaluation.votes.tally import Tally
from garmrec.jobs import control, undoing
from garmrec.report import export, snapshots, spreadsheet
from garmrec.report import votes as vote_report
from garmrec.workspace import catalogs, votes


def start(first="popular", second=STYLISTS, catalog="sample", **options):
    return starting.start(catalogs.manifest(catalog), first, second, **options)


def ids(vote, items):
    return [vote.items[item].id for item in items]


def vote_as(vote, browser, choose):
    """Answer every pair. `choose` gives a choice for a pair's number, as the pictures allow."""
    voter = Voter(vote, browser)
    pictures = votes.pictures(vote, range(len(vote.items)))
    numbers = {pictures[pair.top]: number for number, pair in enumerate(vote.pairs)}
    for token in voter.waiting():
        seen = voter.blinded(token)
        number = numbers[seen.top]
        answer = choose(number)
        if answer in ("first", "second"):
            wanted = [pictures[item] for item in getattr(vote.pairs[number], answer)]
            answer = "left" if seen.left == wanted else "right"
        assert voter.answer(token, answer)


def outside_run(name, outfit_for):
    return garmrec.add_run("sample", outfit_for, name=name).id


@pytest.fixture
def catalog():
    return Catalog.open("sample")


def test_the_sample_has_no_votes():
    assert votes.ids(catalogs.manifest("sample").uid) == []


def test_pairs_are_first_outfits_and_real_ones_for_unseen_tops(sample, catalog):
    vote = start("sample", pairs=20, seed=0)
    trained_on = set(catalog.ids[catalog.split("train", "valid")["top"]])
    real = catalog.ids[catalog.split("test")[["top", "bottom", "shoes"]].to_numpy()].tolist()
    tops = ids(vote, [pair.top for pair in vote.pairs])
    assert len(set(tops)) == 20 and not trained_on & set(tops)
    for top, pair in zip(tops, vote.pairs, strict=True):
        best = sample.recommend(top).outfits[0].ids
        assert ids(vote, pair.first) == [best["bottom"], best["shoes"]]
        assert [top, *ids(vote, pair.second)] in real
    votes.close(vote)
    other = start("sample", pairs=20, seed=1)
    assert set(ids(other, [pair.top for pair in other.pairs])) != set(tops)


def test_what_would_be_unfair_is_left_out_and_said(catalog):
    bottoms, shoes = catalog.ids[catalog.rows("bottom")], catalog.ids[catalog.rows("shoes")]
    tops = catalog.ids[catalog.split("test")["top"].unique()].tolist()
    unanswered, same, barefoot = tops[:7], tops[7:12], tops[12:15]

    def patchy(top):
        if top in unanswered:
            return []
        if top in same:
            return [(bottoms[0], shoes[0])]
        return [bottoms[1] if top in barefoot else (bottoms[1], shoes[1])]

    steady = outside_run("Steady", lambda top: [(bottoms[0], shoes[0])])
    vote = start(outside_run("Patchy", patchy), steady, pairs=200)
    shown = {vote.items[pair.top].id: (len(pair.first), len(pair.second)) for pair in vote.pairs}
    assert shown == {top: (1, 1) if top in barefoot else (2, 2) for top in tops[12:]}
    notes = " ".join(vote.notes)
    assert f"“Patchy” has no outfit for 7 of the {len(tops)} tops" in notes
    assert "the same outfit for 5 of" in notes and "In 3 of" in notes
    assert "“Steady” shows the same bottom" in notes and "“Steady” has no" not in notes


def test_a_rule_with_one_first_outfit_is_hidden_among_its_first_ten(sample):
    vote = start("sample", "popular", pairs=30, seed=0)
    popular, ranks = garmrec.load("sample", run="popular"), []
    for pair in vote.pairs:
        top = vote.items[pair.top].id
        places = [
            [own.ids["bottom"] for own in method.recommend(top).outfits].index(ids(vote, shown)[0])
            for method, shown in ((sample, pair.first), (popular, pair.second))
        ]
        assert places[0] == places[1]
        ranks.append(places[0])
    assert len(set(ranks)) > 5
    assert "first 10 places" in " ".join(vote.notes)
    assert "the same bottom" not in " ".join(vote.notes)


def test_shoes_that_never_change_are_warned_of_unless_both_have_them(catalog):
    bottoms, shoes = catalog.ids[catalog.rows("bottom")], catalog.ids[catalog.rows("shoes")]
    rng = np.random.default_rng(0)
    one, other = (
        outside_run(name, lambda top: [(rng.choice(bottoms), shoes[0])]) for name in ("A", "B")
    )
    vote = start(STYLISTS, one, pairs=30, seed=0)
    assert vote.recognisable
    assert [note for note in vote.notes if "recognise" in note] == [
        "“A” shows the same shoes in 30 of 30 pairs, so voters may come to recognise it."
    ]
    votes.close(vote)
    assert not start(one, other, pairs=30, seed=0).recognisable


def test_a_vote_that_cannot_be_held_is_refused(catalog):
    bottom = catalog.ids[catalog.rows("bottom")[0]]
    twins = [outside_run("Twin", lambda top: [bottom]) for _ in range(2)]
    for contenders, options, message in [
        (twins, {}, "nothing to vote on. Both give the same outfit"),
        (["popular", "popular"], {}, "two different"),
        (["popular", "gone"], {}, "has been deleted"),
        (["popular", STYLISTS], {"pairs": votes.MAX_PAIRS + 1}, "from 1 to 200"),
    ]:
        with pytest.raises(GarmrecError, match=message):
            start(*contenders, **options)
    assert votes.ids(catalog.manifest.uid) == []
    earlier = start()
    with pytest.raises(GarmrecError, match="open already"):
        start()
    votes.close(earlier)
    start()
    with pytest.raises(GarmrecError, match="open already"):
        votes.reopen(earlier)


def test_each_voter_has_their_own_order_and_sides():
    vote = start(pairs=16)
    for browser in range(5):
        vote_as(vote, str(browser), lambda number: "left")
    table = Tally(vote).table()
    assert table.groupby("voter")["pair"].agg(tuple).nunique() == 5
    assert 0.25 < (table["first_side"] == "left").mean() < 0.75
    assert ((table["choice"] == "first") == (table["first_side"] == "left")).all()
    assert (table.groupby("pair")["first_side"].nunique() == 2).any()


def test_a_voter_answers_a_pair_once_and_only_while_there_is_room(monkeypatch):
    monkeypatch.setattr(votes, "MAX_VOTERS", 2)
    vote = start(pairs=3)
    ann, bea, late = (Voter(vote, name) for name in ("ann", "bea", "late"))
    first, second, third = ann.waiting()
    late_token = late.waiting()[0]
    assert ann.answer(first, "both good")
    assert not Voter(vote, "ann").answer(first, "both bad")
    assert ann.waiting() == [second, third]
    with pytest.raises(UnknownPairError):
        bea.answer(second, "left")
    bea.answer(bea.waiting()[0], "both good")
    with pytest.raises(votes.NotTakenError, match="full. It takes 2 voters"):
        late.answer(late_token, "left")
    assert ann.answer(second, "both good")
    votes.close(vote)
    with pytest.raises(votes.NotTakenError, match="closed"):
        ann.answer(third, "left")
    assert Tally(vote).counts == {"both good": 3}
    votes.delete(vote.catalog, vote.id)
    with pytest.raises(votes.GoneError):
        ann.answer(third, "left")
    assert not vote.folder.exists()


def test_the_tally_goes_from_too_few_to_a_verdict():
    vote = start(pairs=20)
    assert Tally(vote).verdict == "Nobody has voted yet."

    def mostly_second(number):
        return {0: "both bad", 1: "both good", 2: "first"}.get(number, "second")

    vote_as(vote, "0", lambda number: "both bad" if number < 2 else "second")
    tally = Tally(vote)
    assert tally.verdict == "There are too few votes to tell."
    assert tally.still_needed.endswith("at least 10 more votes, from at least 4 new voters.")
    for browser in "1234":
        vote_as(vote, browser, mostly_second)
    tally = Tally(vote)
    assert tally.rate.value == pytest.approx((4 + 10 / 2) / 100)
    assert tally.verdict == f"Voters prefer “{vote.second.name}” to “{vote.first.name}”."
    assert (tally.turnout, tally.still_needed) == ("100 votes from 5 voters", "")
    worst = [(own.items[0], own.called_bad, own.seen_by) for own in tally.disliked(6)]
    assert worst == 2 * [(vote.pairs[0].top, 5, 5)] + 2 * [(vote.pairs[1].top, 1, 5)]


def test_a_close_vote_says_what_a_verdict_needs():
    vote = start(pairs=20)
    for browser, wins in enumerate([8, 10, 12, 14, 16]):
        choices = np.roll(wins * ["first"] + (20 - wins) * ["second"], 4 * browser).tolist()
        vote_as(vote, str(browser), choices.__getitem__)
    tally = Tally(vote)
    more = tally.rate.voters_needed(votes.MAX_VOTERS) - 5
    assert tally.verdict.startswith("It is too close") and more > 0
    assert f"about {20 * more} more votes, from {more} new voters" in tally.still_needed


def test_names_stay_text_and_a_result_can_be_kept_as_a_slide(catalog):
    bottom = catalog.ids[catalog.rows("bottom")[0]]
    vote = start(outside_run("=<b>Ours</b>", lambda top: [bottom]), pairs=12)
    for browser in range(5):
        vote_as(vote, str(browser), lambda number: "both bad" if number % 2 else "first")
    table = pd.read_csv(io.BytesIO(spreadsheet.csv(Tally(vote).table())))
    assert len(table) == 60 and set(table["first"]) == {"'=<b>Ours</b>"}
    assert set(table["first_bottom"]) == {bottom} and table["drawn"].all()
    result = vote_report.result(Tally(vote))
    kept = snapshots.scene(snapshots.take(export.Scene("", result, ""))).board
    assert "<b>Ours" not in kept and "&lt;b&gt;Ours" in kept
    for part in ("<img", "style=", "class=", ">Drawn<"):
        assert kept.count(part) == result.count(part) > 0


def test_a_vote_outlives_its_run_and_every_change_but_the_end_of_its_catalog(
    tiny, source, tmp_path, home
):
    bottom = tiny.catalog.ids[tiny.catalog.rows("bottom")[0]]
    run = garmrec.add_run("tiny", lambda top: [bottom], name="Outside")
    vote = start(run.id, catalog="tiny")
    vote_as(vote, "early", lambda number: "both bad")
    before = vote_report.result(Tally(vote))

    control.delete(run.id)
    catalogs.rename("tiny", "renamed")
    smaller = shutil.copytree(source, tmp_path / "smaller")
    outfits = pd.read_csv(smaller / "outfits.csv")
    outfits[:300].to_csv(smaller / "outfits.csv", index=False)
    garmrec.import_catalog(smaller, "renamed", replace=True)
    assert vote_report.result(Tally(votes.find(vote.id))) == before
    vote_as(votes.find(vote.id), "late", lambda number: "first")
    votes.close(vote)
    with pytest.raises(GarmrecError, match="cannot stand in a vote"):
        start(tiny.run_id, catalog="renamed")

    garmrec.delete_catalog("renamed")
    with pytest.raises(votes.GoneError):
        votes.find(vote.id)
    garmrec.undo()
    assert len(votes.ballots(votes.find(vote.id))) == 2 * len(vote.pairs)
    garmrec.delete_catalog("renamed")
    undoing.discard(undoing.latest())
    assert list((home / "votes").iterdir()) == []


@pytest.mark.parametrize("name", ["vote.json", "vote.db"])
def test_a_damaged_vote_is_named_blocks_no_other_and_can_be_deleted(name):
    damaged = start(pairs=3)
    (damaged.folder / name).write_bytes(np.random.default_rng(0).bytes(5000))
    with pytest.raises(GarmrecError, match=f"{name} is damaged"):
        Tally(votes.get(damaged.catalog, damaged.id))
    whole = start(pairs=3)
    assert votes.open_one(whole.catalog) == whole
    votes.delete(damaged.catalog, damaged.id)
    assert votes.ids(whole.catalog) == [whole.id]
