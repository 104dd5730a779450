"""Two methods on the same cases: the verdict, the slices, tried weights and flags."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from helpers import command, objects
from PIL import Image

import garmrec
from garmrec.evaluation import case_table as held_cases
from garmrec.evaluation import comparison, flagged, held_out, mistakes
from garmrec.evaluation.comparison import Comparison
from garmrec.evaluation.intervals import Resampler
from garmrec.evaluation.sweeps import results
from garmrec.jobs import control, reranked_runs
from garmrec.query import FHN_ALONE, Query
from garmrec.report import chart_pictures, experiment_charts, replay, trace, verdicts
from garmrec.report import flags as shown_flags
from garmrec.workspace import cases, flags, runs
from garmrec.workspace.profiles import Profiles


def simulated(rng, units, rate, lead):
    """Units of uneven size, whose cases go together both in hits and in which method is ahead."""
    unit = np.repeat(np.arange(units), rng.geometric(0.3, units))
    chance = rate * rng.uniform(0.4, 1.6, units)[unit]
    own_lead = (lead + rate * rng.uniform(-0.3, 0.3, units))[unit]
    luck = rng.random(len(unit))
    other_luck = np.where(rng.random(len(unit)) < 0.6, luck, rng.random(len(unit)))
    return unit, luck < chance + own_lead, other_luck < chance


@pytest.mark.parametrize(
    ("units", "rate", "lead"), [(300, 0.15, 0.04), (300, 0.4, 0), (40, 0.4, 0.1), (12, 0.4, 0.1)]
)
def test_paired_intervals_cover_the_truth_about_95_times_in_100(units, rate, lead):
    rng, covered = np.random.default_rng(units), []
    for _ in range(1500):
        unit, ours, theirs = simulated(rng, units, rate, lead)
        gap = Resampler(unit).difference(ours, theirs)
        covered.append(gap.low <= lead <= gap.high)
    assert 0.935 <= np.mean(covered) <= (0.97 if units > 20 else 0.985)


def test_chance_among_many_slices_is_no_finding_but_a_planted_gap_is():
    def slices(seed, planted):
        rng = np.random.default_rng(seed)
        unit, ours, theirs = simulated(rng, 400, 0.3, 0)
        facets = ("category", "colour", "shoes", "top category", "group", "profile", "popularity")
        table = pd.DataFrame(
            {f: rng.choice(list("abcde"), 400)[unit] for f in facets} | {"unit": unit}
        )
        theirs = theirs | (planted & (table["colour"] == "c") & (rng.random(len(unit)) < 0.4))
        sides = ({"outfits": table.assign(exact=hits)} for hits in (ours, theirs))
        return Comparison(None, *sides).slices("outfits", "exact")

    false_alarms = [(slices(seed, False)["finding"] != "too close").any() for seed in range(40)]
    assert sum(false_alarms) <= 4
    surest = slices(0, True).iloc[0]
    assert (surest["facet"], surest["value"], surest["finding"]) == ("colour", "c", "worse")


def test_the_command_gives_the_verdict_of_the_page(tiny):
    on_page = comparison.headline(tiny, garmrec.load("tiny", run="random"), held_out.of(tiny))
    done = command("evaluate", "tiny", "--against", "random", "--json")
    rows = {(row["method"], row["metric"]): row for row in objects(done.stdout)}
    assert len(on_page) == 5
    for figure in on_page:
        assert rows["difference", figure.ours.metric] == figure.difference._asdict()
        assert verdicts.line(figure) in done.stderr
    ours, theirs = (rows[method, "auc_matched"]["value"] for method in ("garmrec", "run random"))
    assert rows["difference", "auc_matched"]["value"] == pytest.approx(ours - theirs)


def test_the_verdict_turns_with_the_order_and_is_open_for_equals(sample):
    popular = garmrec.load("sample", run="popular")
    for pair, word in (((sample, popular), "Better"), ((popular, sample), "Worse")):
        assert verdicts.sentence(comparison.headline(*pair, held_out.of(sample))[0]).startswith(
            word
        )
    same = comparison.headline(sample, sample, held_out.of(sample))
    assert all(verdicts.sentence(figure).startswith("Too close to tell") for figure in same)
    compared = comparison.of(sample, popular, held_out.of(sample))
    won, lost = compared.won_and_lost("outfits", "shoes")
    by_group = compared.slices("outfits", "shoes").query("facet == 'popularity'")
    overall = compared.figures(("shoes_recall@10",))[0].difference
    assert len(won) > len(lost) and by_group["cases"].sum() <= overall.cases
    first = compared.most_different.index[0]
    assert compared.ours["outfits"]["exact"][first] != compared.theirs["outfits"]["exact"][first]


def test_a_lead_over_a_weak_rule_is_told_with_the_lead_over_the_best(sample):
    popular, random = (garmrec.load("sample", run=name) for name in ("popular", "random"))
    held = held_out.of(sample)
    figures = comparison.headline(popular, random, held)
    rules = held_cases.baseline_figures(held).values()
    for figure in figures:
        best = max(rule[figure.ours.metric].value for rule in rules)
        assert figure.lead.value == pytest.approx(figure.ours.value - best)
    between, after = verdicts.summary(figures)
    assert between == "is better than" and "It is worse than the best simple rule" in after
    beaten = min(figures, key=lambda figure: figure.lead.value)
    assert "worse by" in verdicts.of_best_rule(beaten)
    with_the_best = [figure._replace(difference=figure.lead) for figure in figures]
    assert "simple rule" not in verdicts.summary(with_the_best)[1]


def test_tried_weights_are_kept_as_a_run_that_outlives_its_source(tiny):
    changes = {"ranking.popularity": 0.1, "ranking.cloth": 0}
    tried = tiny.ranked_by(changes)
    on_valid = comparison.of_a_try(tried, tiny).figures()
    run = reranked_runs.keep(tried, "Less popular")
    assert reranked_runs.keep(tried, "Less popular").id == run.id
    kept = garmrec.load("tiny", run=run.id)
    assert comparison.headline(kept, tiny, held_out.of(tiny, "valid")) == on_valid
    assert any(figure.difference.value for figure in on_valid)
    expected = tried.recommend("t001").to_json()
    control.delete(tiny.run_id)
    assert garmrec.recommend(catalog="tiny", run=run.id, top="t001").to_json() == expected
    with pytest.raises(garmrec.GarmrecError, match="nothing to keep"):
        reranked_runs.keep(garmrec.load("tiny", run=run.id), "The same")


def test_each_method_says_which_flagged_outfits_it_still_shows(sample):
    answer = sample.recommend("t001")
    for outfit in (*answer.outfits[:3], answer.outfits[0]):
        flags.save(shown_flags.of(answer, outfit, "<b>Clash</b>"))
    flags.save(flags.Flag("sample", {"top": "gone", "bottom": "b001"}, "Old"))
    listed = flags.listed("sample")
    assert sorted(flagged.standings(sample, listed)) == ["shown"] * 3 + ["unknown"]
    table = answer.to_frame()[1:3].assign(shoes=lambda own: [own["shoes"].iloc[0]] * 2)
    other = garmrec.load("sample", run=garmrec.add_run("sample", table).id)
    said = shown_flags.still_shown(listed, {"Other": other})
    assert "1 of the 3 flagged outfits, and 1 more with other shoes" in said
    assert "&lt;b&gt;Clash" in shown_flags.gallery(other, listed)
    with pytest.raises(garmrec.GarmrecError, match="Give a reason"):
        flags.save(shown_flags.of(answer, answer.outfits[0], " "))


@pytest.mark.downloads
def test_a_flag_is_looked_for_under_its_own_question(sample):
    likes = [{"pieces": {"bottom": f"b0{n}"}, "liked": True} for n in range(10, 30)]
    photo = sample.catalog.photo(sample.catalog.row("top", "t002"))
    for query in (
        Query.of(bottom="b005"),
        Query.of(top="t001", user=Profiles("sample").create("Mine", likes).id),
        Query.of(top="t001", category="Shorts", settings=FHN_ALONE),
        Query.of(image=photo),
    ):
        answer = sample.answer(query)
        flags.save(shown_flags.of(answer, answer.outfits[-1], "Clash"))
    listed = flags.listed("sample")[::-1]
    assert flagged.standings(sample, listed) == ["shown"] * 4
    of_a_rule = flagged.standings(garmrec.load("sample", run="popular"), listed)
    assert [standing == "unknown" for standing in of_a_rule] == [True, False, False, True]
    methods = {"Rule": garmrec.load("sample", run="popular"), "Model": sample}
    assert shown_flags.still_shown(listed[:1], methods) == (
        "Flags that “Rule” cannot be asked about are not counted (1). "
        "“Model” still shows 1 of the 1 flagged outfits."
    )


def test_a_slices_cases_are_saved_once_and_replayed_against_the_same_method(sample):
    popular = garmrec.load("sample", run="popular")
    compared = comparison.of(sample, popular, held_out.of(sample))
    lines = compared.most_different.index
    tables = [own["outfits"].loc[lines] for own in (compared.ours, compared.theirs)]
    batch = replay.Batch([sample, popular], tables, "exact", [])
    for _ in range(2):
        batch.save(3, "Worst", ["jeans"])
    saved = cases.listed("Worst")
    assert [case.query.start.id for case in saved] == list(sample.catalog.ids[tables[0]["top"][:3]])
    assert replay.slide(saved[0]).count('class="tiles outfits"') == 2
    sought = sample.catalog.caption(tables[0]["bottom"].iloc[0])
    for method, table in zip((sample, popular), tables, strict=True):
        said = f"{sought}, under “{method.title}”: <b>{table['stage'].iloc[0]}</b>"
        assert said in replay.slide(saved[0])
    replayed = replay.slide(saved[0], "random")
    assert "Replay" in replayed and "random pieces" in replayed and "the most worn" in replayed


@pytest.mark.parametrize("sweep", ["memory", "fhn"])
def test_a_chart_becomes_a_picture_with_its_data(sweep):
    chart = experiment_charts.of(sweep, results.read(runs.get(f"sample-{sweep}")))[0]
    picture = np.asarray(Image.open(io.BytesIO(chart_pictures.png(chart.figure))).convert("RGB"))
    assert (picture == (0xC2, 0x59, 0x3A)).all(2).sum() > 50  # the first series' colour


def test_cases_go_by_the_shoes_when_those_are_the_hit(sample):
    table = held_cases.table(sample, held_out.of(sample), "outfits")
    ordered = mistakes.worst_first(table, "shoes")
    assert (ordered["shoes hits"] / ordered["shoes cases"]).is_monotonic_increasing
    for _, case in ordered.iterrows():
        slot, row, stage = mistakes.sought(case, "shoes")
        is_shown = row in case[held_cases.SHOES].tolist()
        assert (slot, stage) == ("shoes", "shoes shown" if is_shown else "shoes not shown")


def test_a_case_with_a_look_alike_opens_on_that_look_alike(sample):
    table, ids = held_cases.table(sample, held_out.of(sample), "outfits"), sample.catalog.ids
    alike = table[table["stage"] == "look-alike shown"].head(5)
    assert len(alike)
    for case in alike.itertuples():
        answer = sample.recommend(ids[case.top])
        named = re.search(r"Outfit (\d+) has .*? \((\w+)\)", trace.trace(answer, ids[case.bottom]))
        assert answer.outfits[int(named[1]) - 1].ids["bottom"] == named[2]
