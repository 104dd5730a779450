import errno
import io
import shutil
from itertools import combinations

import numpy as np
import pytest
import torch
from helpers import encoded, photo, walk, write
from PIL import Image, ImageOps

import garmrec
from garmrec.catalog import builder, editing
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.draft import Draft, Item, Outfit
from garmrec.catalog.drawn import rules
from garmrec.errors import GarmrecError
from garmrec.fhn import products
from garmrec.model.network import UNIT
from garmrec.query import FHN_ALONE
from garmrec.recommender import explain, opening
from garmrec.report import trace
from garmrec.slots import SLOTS
from garmrec.workspace import atomic, runs
from garmrec.workspace.profiles import Profile, Profiles


def all_scores(recommender, top, user):
    """Every bottom and shoes with one top, straight from the stored codes and weights."""
    catalog, index, bits = recommender.catalog, recommender.index, recommender.stages.outfitter.bits
    rows = np.array([catalog.row("top", top)]), catalog.rows("bottom"), catalog.rows("shoes")
    t, b, s = (index.hashes(own).astype(int) for own in rows)
    u = np.rint(recommender.tastes.of(user).code * bits.taste) * bits.unit
    match, weights = (
        bits.match * bits.unit,
        recommender.stages.outfitter.weights(recommender.ranking),
    )
    cloth = index.part("cloth", rows[1]).astype(int) @ index.part("cloth", rows[0])[0] / UNIT**2
    own = []
    for codes, slot_rows, w in ((b, rows[1], weights.bottom), (s, rows[2], weights.shoes)):
        worn = index.worn[slot_rows]
        own.append(
            w["match"] * codes @ (t[0] * match)
            + w["taste"] * codes @ u
            + w["worn"] * np.log((worn + 0.5) / 1.5)
            + w["unworn"] * (worn == 0)
        )
    w, unworn = weights.bottom, index.worn[rows[1]] == 0
    own[0] += (w["cloth"] + w["unworn cloth"] * unworn) * recommender.model.cloth.evidence(cloth)
    pair = weights.shoes["pair"] * (b * match) @ s.T
    return own[0][:, None] + own[1] + pair + w["taste"] * t[0] @ u


def expected(recommender, scores, k):
    """The rows and scores that the documented rule takes from a (bottoms, shoes) table."""
    bottoms, shoes = map(recommender.catalog.rows, ("bottom", "shoes"))
    looks = recommender.index.part("appearance", bottoms) / UNIT
    kinds = recommender.stages.reranker.kinds[bottoms]

    def clash(row, shown):
        if sum(kinds[row] == kinds[other] for other in shown) >= recommender.ranking.kind_repeats:
            return True
        return any(looks[row] @ looks[other] > recommender.ranking.alike for other in shown)

    return [
        (bottoms[b], shoes[s], pytest.approx(score, abs=1e-3))
        for b, s, score in walk(scores, k, recommender.ranking.shoe_repeats, clash)
    ]


def listed(answer):
    return [(o.rows["bottom"], o.rows["shoes"], o.score) for o in answer.outfits]


@pytest.mark.parametrize("k", [1, 10, 100])
def test_an_answer_has_k_of_everything(sample, k):
    answer = sample.recommend("t007", "sim-office", k=k)
    printed = answer.to_json()
    assert [len(printed[name]) for name in ("sketches", "nearest", "ranked", "outfits")] == [k] * 4
    assert len({bottom.id for bottom in answer.pool}) == len(answer.pool) >= 100
    for name in ("ranked", "outfits"):
        scores = [entry["score"] for entry in printed[name]]
        assert scores == pytest.approx(sorted(scores, reverse=True), abs=1e-9)
    assert all(
        outfit["score"] == outfit["taste"] + outfit["match"] for outfit in printed["outfits"]
    )
    assert all(sum(o["terms"].values()) == o["score"] for o in printed["outfits"])
    assert sample.sketches(answer).shape == (k, 128, 128, 4)


@pytest.mark.parametrize("user", [None, "sim-denim"])
@pytest.mark.parametrize("cuts", [[], ["Joggers"]])
@pytest.mark.parametrize("ranking", [{}, FHN_ALONE, {"ranking.shoe_repeats": 2}], ids=str)
def test_outfits_are_the_true_best_also_under_a_filter(sample, user, cuts, ranking):
    sample = sample.ranked_by(ranking)
    catalog, bottoms = sample.catalog, sample.catalog.rows("bottom")
    for top in ("t001", "t100"):
        scores = all_scores(sample, top, user)
        if cuts:
            scores[~catalog.items["category"].isin(cuts).to_numpy()[bottoms]] = -np.inf
        answer = sample.recommend(top, user, category=cuts)
        assert listed(answer) == expected(sample, scores, 10)
        assert not cuts or {catalog.items["category"][b.row] for b in answer.pool} == set(cuts)


def test_the_fhn_alone_gives_the_papers_score(sample):
    alone, code = sample.ranked_by(FHN_ALONE), sample.tastes.of("sim-bold").code
    for outfit in alone.recommend("t005", "sim-bold").outfits:
        rows = np.array([outfit.rows["top"], -1, outfit.rows["bottom"], outfit.rows["shoes"]])
        taste, match = sample.stages.outfitter.bits.score(
            list(sample.index.hashes(rows[:, None])), code
        )
        assert (outfit.taste, outfit.match) == (taste[0], match[0])
        assert outfit.terms["fhn"] == outfit.match
    with pytest.raises(GarmrecError, match="without training"):
        sample.ranked_by({"fhn.bits": 16})


def test_pins_and_other_starts(sample):
    scores = all_scores(sample, "t001", None)
    pinned = sample.recommend("t001", pin_bottom="b005").outfits
    assert [o.score for o in pinned] == pytest.approx(
        sorted(scores[4], reverse=True)[:10], abs=1e-3
    )
    for slot, item in (("bottom", "b005"), ("shoes", "s005")):
        answer = sample.recommend(sample.item(item, slot), "sim-beach")
        assert all(
            len({o.ids[s] for o in answer.outfits}) == (1 if s == slot else 10) for s in SLOTS
        )
        assert [o.score for o in answer.outfits] == sorted(
            (o.score for o in answer.outfits), reverse=True
        )
        # No change of one piece improves the best outfit.
        best = answer.outfits[0]
        for other in set(SLOTS) - {slot}:
            tried = [best.rows | {other: row} for row in sample.catalog.rows(other)]
            assert (
                sum(
                    sample.stages.parts(
                        answer.start, sample.tastes.of(answer.query.profile), tried
                    ).values()
                ).max()
                == best.score
            )


def test_a_filter_ignores_case_and_refuses_what_cannot_be(sample):
    def bottoms(**limits):
        return [o.ids for o in sample.recommend("t001", **limits).outfits]

    assert bottoms(colour="BLUE") == bottoms(colour="blue") != []
    with pytest.raises(GarmrecError, match="blue"):
        bottoms(colour="no such")
    jeans = sample.catalog.ids[sample.catalog.matching("bottom", "jeans")[0]]
    assert bottoms(pin_bottom=jeans, category="jeans")
    with pytest.raises(GarmrecError, match="pinned"):
        bottoms(pin_bottom=jeans, category="Shorts")


def test_one_opinion_moves_little_and_ten_move_much(sample):
    tops = [f"t{number:03}" for number in range(2, 250, 16)]
    shorts = sample.catalog.ids[sample.catalog.matching("bottom", "shorts")]

    def changed(opinions):
        profile, counts = Profile("p", "sample", "Mine", opinions), []
        for top in tops:
            before, after = sample.recommend(top), sample.recommend(top, profile)
            rows = [{o.ids["bottom"] for o in a.outfits} for a in (before, after)]
            ranked = [{b.id for b in a.ranked} for a in (before, after)]
            counts.append([len(rows[0] - rows[1]), len(ranked[0] - ranked[1])])
        return np.mean(counts, 0)

    first = sample.recommend("t001").outfits[0].ids
    rejected = changed([{"pieces": {s: first[s] for s in ("bottom", "shoes")}, "liked": False}])
    likes = [
        changed([{"pieces": {"bottom": b}, "liked": True} for b in shorts[:n]]) for n in (1, 4, 10)
    ]
    assert (rejected <= 3).all() and (likes[0] <= 3).all()
    assert (np.diff(likes, axis=0) > 0).all()


def test_a_user_whom_the_model_never_met_gets_the_taste_of_their_outfits(tiny, source, tmp_path):
    renamed = shutil.copytree(source, tmp_path / "renamed")
    write(renamed / "outfits.csv", (source / "outfits.csv").read_text().replace("denim", "jeans"))
    before = tiny.tastes.of("denim").code
    garmrec.import_catalog(renamed, "tiny", replace=True)
    assert garmrec.load("tiny", run=tiny.run_id).tastes.of("jeans").code @ before > 0.3 * len(
        before
    )


def test_the_index_follows_a_shrunken_catalog_and_outlives_a_bad_cache(
    tiny, source, tmp_path, home, monkeypatch
):
    smaller = shutil.copytree(source, tmp_path / "smaller")
    write(smaller / "items.csv", "\n".join((source / "items.csv").read_text().splitlines()[:-1]))
    garmrec.import_catalog(smaller, "tiny", replace=True)
    shrunk = opening.opened(Catalog.open("tiny"), tiny.run_id)
    answer = listed(shrunk.recommend("t001"))
    assert answer == expected(shrunk, all_scores(shrunk, "t001", None), 10)
    (index,) = (home / "cache" / "index").iterdir()
    index.write_bytes(index.read_bytes()[:500])

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(atomic, "flush", full)
    assert listed(opening.opened(Catalog.open("tiny"), tiny.run_id).recommend("t001")) == answer


def test_codes_are_true_bits(sample):
    assert sample.index.arrays["bits"].shape[1] == 32
    assert set(np.unique(sample.index.hashes(sample.catalog.rows("bottom")))) == {-1, 1}


def test_sketches_show_their_bottoms_colour_and_depend_on_the_top(sample):
    from garmrec.vision import decode

    answer, gaps = sample.recommend("t001"), []
    for sketch, bottom in zip(sample.sketches(answer), answer.nearest, strict=True):
        real = np.asarray(decode.decode(sample.catalog.photo(bottom.row)))
        gaps.append(
            np.abs(np.subtract(*(p[p[..., 3] > 250][:, :3].mean(0) for p in (sketch, real)))).max()
        )
    assert np.mean(gaps) < 20
    entries = np.array([answer.pool[0].entry])
    other = sample.stages.recall.sketches(
        sample.stages.encoded(sample.item("t002")).codes[0], entries
    )
    assert (other != sample.sketches(answer)[:1]).any()


def test_other_sketches_give_other_nearest_bottoms(monkeypatch):
    recommender = opening.opened(Catalog.open("sample"))
    before = [bottom.id for bottom in recommender.recommend("t001").nearest]
    draft = recommender.model.autoencoder.draft
    monkeypatch.setattr(
        recommender.model.autoencoder, "draft", lambda *codes: torch.roll(draft(*codes), 1, 0)
    )
    after = [bottom.id for bottom in recommender.recommend("t001").nearest]
    assert after[0] != before[0]
    assert after[1] == before[0]


@pytest.mark.downloads
def test_the_other_half_of_a_set_is_found_though_nobody_has_worn_it(tmp_path):
    rng, draft = np.random.default_rng(0), Draft(tmp_path)
    for number in range(150):
        colour = rng.integers(20, 235, 3)
        for slot, cut in (("top", "T-shirt"), ("bottom", "Shorts")):
            pixels = np.array(photo(cut, "red").resize((64, 80)))
            pixels[pixels[..., 1] < 150] = colour
            draft.add(Item(slot, str(number), encoded(Image.fromarray(pixels), "PNG")))
        split = "test" if number < 20 else "train"
        draft.outfits.append(Outfit("", str(number), "", str(number), "", split))
    builder.store(draft, "sets", layout="drawn")
    garmrec.train("sets", preset="quick", epochs=2, device="cpu")
    scores = garmrec.evaluate("sets")
    for metric in ("recall_unworn@10", "outfit_recall_unworn@10"):
        got = {s.method: s.value for s in scores if s.metric == metric}
        assert got["garmrec"] >= 0.8
        assert got["garmrec"] > got["no-cloth"] + 0.1
    # Such a bottom joins the pool. It puts no other out, and no entry is said to have found it.
    recommender = garmrec.load("sets")
    without, joined = recommender.ranked_by({"ranking.cloth": 0}), 0
    for top in map(str, range(20)):
        answer, plain = recommender.recommend(top), without.recommend(top).pool
        assert [(b.id, b.entry) for b in answer.pool[:100]] == [(b.id, b.entry) for b in plain]
        for bottom in answer.pool[100:]:
            assert bottom.entry is None
            assert "for its fabric" in explain.why_not(recommender.stages, answer, bottom.id).text
            joined += 1
    assert joined


def test_profiles_see_different_bottoms(sample):
    users = sample.catalog.users["id"]
    firsts = {
        u: [{b.id for b in sample.recommend(f"t{n:03}", u, k=5).ranked} for n in range(1, 250, 12)]
        for u in users
    }
    for one, other in combinations(users, 2):
        assert (
            np.mean([len(a & b) / 5 for a, b in zip(firsts[one], firsts[other], strict=True)])
            <= 0.6
        )


def test_a_few_likes_make_a_taste(sample):
    items, profiles = sample.catalog.items, Profiles("sample")
    profile = profiles.create("Shorts only")
    for item in items["id"][items["category"] == "Shorts"][:5]:
        profiles.rate(profile.id, {"bottom": item}, True)
    tops = items["id"][
        items["category"].isin([t for t, cuts in rules.BOTTOMS_FOR.items() if "Shorts" in cuts])
    ][:15]

    def shares(user):
        answers = [sample.recommend(top, user, k=5) for top in tops]
        rows = (
            [b.row for a in answers for b in a.ranked],
            [o.rows["bottom"] for a in answers for o in a.outfits],
        )
        return np.array([(items["category"][r] == "Shorts").mean() for r in rows])

    assert (shares(profile.id) > shares(None) + 0.25).all()


def test_the_parts_add_up_and_each_loss_has_a_stage(sample):
    answer = sample.recommend("t003", "sim-bold")
    for outfit in answer.outfits:
        parts = explain.outfit_parts(sample.stages, answer, outfit)
        assert sum(parts.parts.values()) == outfit.score
        assert sum(v for (term, _), v in parts.parts.items() if term == "taste") == outfit.taste
        assert [s for s in outfit.rows if outfit.rows[s] != parts.replacement.rows[s]] == [
            parts.weakest
        ]
    verdicts = {
        i: explain.why_not(sample.stages, answer, i)
        for i in sample.catalog.ids[sample.catalog.rows("bottom")]
    }
    for bottom in answer.pool:
        assert (verdicts[bottom.id].stage, verdicts[bottom.id].rank) == (
            "shown" if bottom.rank <= 10 else "pushed down",
            bottom.rank,
        )
    assert all(1 <= verdict.rank <= verdict.of for verdict in verdicts.values())
    for item, verdict in list(verdicts.items())[::9]:
        assert verdict.stage in trace.trace(answer, item)
    assert "not recalled" in {verdict.stage for verdict in verdicts.values()}


@pytest.mark.downloads
def test_a_top_as_a_photo_gives_the_same_answer(sample):
    as_photo = sample.recommend(
        sample.photo(sample.catalog.photo(sample.catalog.row("top", "t010")))
    )
    assert (
        len({b.id for b in as_photo.ranked} & {b.id for b in sample.recommend("t010").ranked}) >= 8
    )


@pytest.mark.downloads
def test_a_mirrored_photo_keeps_its_bottoms(sample):
    kept = []
    for top in range(0, 240, 40):
        picture = Image.open(io.BytesIO(sample.catalog.photo(top))).rotate(8)
        one, other = (
            sample.recommend(sample.photo(encoded(view, "PNG")))
            for view in (picture, ImageOps.mirror(picture))
        )
        outfits = [{o.ids["bottom"] for o in answer.outfits} for answer in (one, other)]
        ranked = [{b.id for b in answer.ranked} for answer in (one, other)]
        kept.append([len(outfits[0] & outfits[1]), len(ranked[0] & ranked[1])])
    assert (np.mean(kept, 0) >= 8.5).all()


def count_comparisons(monkeypatch):
    compared, maxima = [], products.maxima
    monkeypatch.setattr(
        products,
        "maxima",
        lambda a, b, *rest: compared.append(len(a) * len(b)) or maxima(a, b, *rest),
    )
    return compared


def test_added_items_are_recommended_without_a_rebuild(tiny, tmp_path, monkeypatch):
    compared = count_comparisons(monkeypatch)
    write(tmp_path / "new" / "bottoms" / "mine.jpg", encoded(photo("Shorts", "yellow")))
    write(tmp_path / "new" / "tops" / "boots.jpg", encoded(photo("Boots", "brown")))
    garmrec.import_catalog(tmp_path / "new", "tiny", add=True)
    editing.move_item("tiny", "top", "tops/boots", "shoes")
    grown = garmrec.load("tiny")
    assert sum(compared) == 17 + 44 + 2 * 60
    answer = grown.recommend("t001", k=100)
    assert "bottoms/mine" in {b.id for b in answer.ranked}
    assert listed(answer) == expected(grown, all_scores(grown, "t001", None), 100)
    with pytest.raises(GarmrecError, match="part of an outfit"):
        editing.move_item("tiny", "top", "t001", "shoes")


@pytest.mark.downloads
def test_a_wardrobe_borrows_a_model_and_may_lack_shoes(tmp_path):
    for name, cut in (("a", "Shirt"), ("b", "Jeans"), ("c", "Pleated skirt")):
        write(tmp_path / "mine" / f"{name}.jpg", encoded(photo(cut, "navy")))
    made = garmrec.import_catalog(tmp_path / "mine", "mine")
    assert (made.counts["top"], made.counts["bottom"]) == (1, 2)
    outfits = garmrec.recommend(catalog="mine", top="a").to_json()["outfits"]
    assert sorted((o["bottom"], o["shoes"]) for o in outfits) == [("b", None), ("c", None)]
    with pytest.raises(GarmrecError, match="other outfits"):
        garmrec.evaluate("mine")


def test_the_order_is_that_of_picking_the_best_bottom_again_and_again(sample):
    for top, user in (("t002", None), ("t050", "sim-beach"), ("t200", "sim-office")):
        answer = sample.recommend(top, user, k=100)
        kind = {b.id: sample.stages.reranker.kinds[b.row] for b in answer.pool}
        plain = {b.id: b.score - b.terms["variety"] for b in answer.pool}
        for rank, bottom in enumerate(answer.ranked):
            alike = [other.id for other in answer.pool if kind[other.id] == kind[bottom.id]]
            first_of_kind = not {earlier.id for earlier in answer.ranked[:rank]} & set(alike)
            assert (bottom.terms["variety"] > 0) == first_of_kind
            assert not first_of_kind or plain[bottom.id] >= max(map(plain.get, alike)) - 1e-9


def test_a_bottoms_best_rank_is_its_place_among_a_sketchs_neighbours(sample):
    recall, code = sample.stages.recall, sample.stages.encoded(sample.item("t004")).codes[0]
    entries = np.array([3, 40, 77])
    _, places = recall._nearest.search(recall._seen(code, entries), len(recall.bottoms))
    for place in range(0, len(recall.bottoms), 9):
        expected = np.argmax(places == place, axis=1).min() + 1
        assert recall.best_rank(code, entries, recall.bottoms[place]) == expected


def test_an_index_without_the_bounds_for_tops_gains_them_once(tiny, monkeypatch):
    expected = tiny.recommend(tiny.item("s003", "shoes")).to_json()
    del tiny.index.arrays["best of top and shoes"], tiny.index.arrays["best of top and bottom"]
    tiny.index.keep_for(runs.get(tiny.run_id).folder, tiny.token)
    compared = count_comparisons(monkeypatch)
    for _ in range(2):
        again = opening.opened(Catalog.open("tiny"))
        assert again.recommend(again.item("s003", "shoes")).to_json() == expected
        assert len(compared) == 2


def test_a_search_from_shoes_builds_nothing_and_grows_with_the_catalog(tiny, tmp_path, monkeypatch):
    compared = count_comparisons(monkeypatch)
    tiny.recommend(tiny.item("s003", "shoes"))
    assert not compared
    write(tmp_path / "new" / "tops" / "mine.jpg", encoded(photo("Shirt", "yellow")))
    garmrec.import_catalog(tmp_path / "new", "tiny", add=True)
    grown = opening.opened(Catalog.open("tiny")).ranked_by(FHN_ALONE)
    answer = grown.recommend(grown.item("s003", "shoes"), k=61)
    assert compared == [16, 44]
    tops = grown.catalog.ids[grown.catalog.rows("top")]
    scores = np.stack([all_scores(grown, top, None)[:, 2] for top in tops])
    assert [o.score for o in answer.outfits] == [score for *_, score in walk(scores.T, 61)]


def test_a_bottom_that_is_lost_to_its_duplicate_photo_says_so(tiny, source, tmp_path):
    first = tiny.recommend("t001").nearest[0].id
    write(tmp_path / "more" / "copy.webp", (source / "photos" / f"{first}.webp").read_bytes())
    write(tmp_path / "more" / "items.csv", "id,slot,image\nz-copy,bottom,copy.webp\n")
    garmrec.import_catalog(tmp_path / "more", "tiny", add=True)
    grown = garmrec.load("tiny").ranked_by({"ranking.pool": 1, "ranking.cloth": 0})
    answer = grown.recommend("t001")
    verdict = explain.why_not(grown.stages, answer, "z-copy")
    assert verdict.stage == "duplicate photo" and first in verdict.text
