"""Price, stock, audience and the filters, for every kind of method, against brute force."""

import shutil
from dataclasses import replace
from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from helpers import objects
from test_recommender import all_scores, expected, listed

import garmrec
from garmrec import cli
from garmrec.catalog.audiences import ANYONE, AUDIENCES
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.query import LABEL_FILTERS, PRICE_FILTERS, Query
from garmrec.recommender import explain, opening
from garmrec.report import board, export, snapshots
from garmrec.slots import COMPLETING, SLOTS
from garmrec.ui import address
from garmrec.ui.question import Question
from garmrec.workspace import cases
from garmrec.workspace.profiles import Profiles


@pytest.fixture(scope="module")
def shop_home(tmp_path_factory, source, trained_home):
    """The catalog `tiny`, whose items have since been given offers and groups."""
    folder = shutil.copytree(source, tmp_path_factory.mktemp("offers") / "source")
    items, rng = pd.read_csv(folder / "items.csv"), np.random.default_rng(3)
    items["price"] = rng.choice(["", *(f"{n}9.90 EUR" for n in range(1, 10))], len(items))
    items["stock"] = rng.choice(["", "0", "4", "7"], len(items))
    items["audience"] = rng.choice(["", "unisex", "women", "women", "men", "kids"], len(items))
    items["group"] = rng.choice(["Summer", "Winter"], len(items))
    items["link"] = "https://shop.example/?a=<b>&id=" + items["id"]
    items.to_csv(folder / "items.csv", index=False)
    home = shutil.copytree(trained_home, folder.parent / "home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GARMREC_HOME", str(home))
        garmrec.import_catalog(folder, "tiny", add=True)
    return home


@pytest.fixture
def shop(shop_home, monkeypatch):
    monkeypatch.setenv("GARMREC_HOME", str(shop_home))
    return garmrec.load("tiny")


#: Options of `recommend`, and what they ask of one recommended piece.
CASES = [
    ({}, lambda piece: True),
    ({"out_of_stock": True}, lambda piece: True),
    ({"mix_audiences": True}, lambda piece: True),
    ({"min_price": 20, "max_price": 70}, lambda piece: 20 <= piece["price"] <= 70),
    ({"max_price": "shoes:50"}, lambda piece: piece["slot"] != "shoes" or piece["price"] <= 50),
    ({"group": "winter"}, lambda piece: piece["group"] == "Winter"),
    ({"audience": "men"}, lambda piece: piece["audience"] not in ("women", "kids")),
    (
        {"not_category": "jeans", "not_colour": ["black", "white"], "not_group": "bottom:Summer"},
        lambda piece: (
            piece["category"] != "Jeans"
            and piece["shade"].casefold() not in ("black", "white")
            and (piece["slot"], piece["group"]) != ("bottom", "Summer")
        ),
    ),
]


def passes(items, options, wanted, start, *others):
    """The documented rules, for one outfit."""
    pieces = [items[row] for row in others]
    named = {items[row]["audience"] for row in (start, *others)} - {"", "unisex"}
    in_stock = options.get("out_of_stock") or all(piece["stock"] != "out" for piece in pieces)
    unmixed = options.get("mix_audiences") or len(named) < 2
    return bool(in_stock and unmixed and all(map(wanted, pieces)))


def one_of_each_audience(catalog, slot="top"):
    items = catalog.items[catalog.items["slot"] == slot]
    return items.drop_duplicates("audience").index.to_numpy()


@pytest.mark.parametrize(("options", "wanted"), CASES, ids=[str(case[0]) for case in CASES])
def test_outfits_are_the_true_best_within_the_limits(shop, options, wanted):
    catalog, items = shop.catalog, shop.catalog.items.to_dict("records")
    bottoms, shoes, tops = (
        catalog.rows("bottom"),
        catalog.rows("shoes"),
        one_of_each_audience(catalog),
    )
    batch = shop.best_outfits(tops, Query.of(**options)).outfits
    for top, from_batch in zip(tops, batch, strict=True):
        scores = all_scores(shop, catalog.ids[top], None)
        allowed = [passes(items, options, wanted, top, *pair) for pair in product(bottoms, shoes)]
        scores[~np.reshape(allowed, scores.shape)] = -np.inf
        answer = garmrec.recommend(catalog="tiny", top=catalog.ids[top], **options)
        assert listed(answer) == expected(shop, scores, 10)
        in_batch = [(b, s) for b, s in from_batch[["bottom", "shoes"]].tolist() if b >= 0]
        assert in_batch == [(bottom, pair) for bottom, pair, _ in listed(answer)]
        pool = {bottom.row for bottom in answer.pool}
        assert pool == {row for row in bottoms if passes(items, options, wanted, top, row)}
    assert (batch["bottom"] >= 0).any()


@pytest.mark.parametrize(("options", "wanted"), CASES, ids=[str(case[0]) for case in CASES])
def test_lists_that_were_made_elsewhere_are_narrowed_alike(shop, options, wanted):
    catalog, items = shop.catalog, shop.catalog.items.to_dict("records")
    pairs = list(product(catalog.rows("bottom"), catalog.rows("shoes")))[::7]
    tops = one_of_each_audience(catalog)
    table = [
        {"top": catalog.ids[top], "rank": rank, "bottom": catalog.ids[b], "shoes": catalog.ids[s]}
        for top in tops
        for rank, (b, s) in enumerate(pairs[:100], 1)
    ]
    outside = garmrec.load("tiny", run=garmrec.add_run("tiny", pd.DataFrame(table)).id)
    popular = garmrec.load("tiny", run="popular")
    for top in tops:
        kept = [pair for pair in pairs[:100] if passes(items, options, wanted, top, *pair)]
        answer = outside.recommend(catalog.ids[top], **options)
        assert [(bottom, shoes) for bottom, shoes, _ in listed(answer)] == kept[:10]
        for bottom, shoes, _ in listed(popular.recommend(catalog.ids[top], **options)):
            assert passes(items, options, wanted, top, bottom, shoes)


def test_a_simple_rule_loses_no_bottom_for_the_sake_of_its_shoes(shop):
    catalog, popular = shop.catalog, garmrec.load("tiny", run="popular")
    top = int(np.flatnonzero(catalog.items["audience"] == "women")[0])
    items = catalog.items.to_dict("records")
    best = [row for row in popular.wear.most_worn("bottom") if passes(items, {}, bool, top, row)]
    assert [bottom for bottom, *_ in listed(popular.recommend(catalog.ids[top]))] == best[:10]


def test_other_starts_keep_the_rules_and_a_pin_is_exempt(shop):
    catalog, items = shop.catalog, shop.catalog.items.to_dict("records")
    for slot in ("bottom", "shoes"):
        for row in one_of_each_audience(catalog, slot):
            outfits = shop.recommend(shop.item(catalog.ids[row], slot)).outfits
            others = [[other for other in one.rows.values() if other != row] for one in outfits]
            assert others and all(passes(items, {}, bool, row, *rows) for rows in others)
    gone = next(row for row in catalog.rows("bottom") if catalog.sold_out[row])
    answer = garmrec.recommend(catalog="tiny", top="t001")
    assert explain.why_not(shop.stages, answer, catalog.ids[gone]).text == "It is out of stock."
    pinned = garmrec.recommend(catalog="tiny", top="t001", pin_bottom=catalog.ids[gone])
    assert {outfit.rows["bottom"] for outfit in pinned.outfits} == {gone}
    assert "Out of stock" in board.board(pinned)


@pytest.mark.parametrize("run", [None, "popular"])
def test_evaluation_ignores_stock(shop, monkeypatch, run):
    scores = garmrec.evaluate("tiny", run=run)
    catalog = garmrec.load("tiny", run=run).catalog
    monkeypatch.setattr(catalog, "sold_out", np.ones(len(catalog.items), bool))
    assert garmrec.evaluate("tiny", run=run) == scores
    nothing = garmrec.recommend(catalog="tiny", top="t001", run=run)
    assert "No outfit is in stock" in board.board(nothing)


def test_the_second_row_is_evaluated_as_it_is_shown(shop):
    tops = one_of_each_audience(shop.catalog)
    evaluated = shop.best_bottoms(tops, np.full(len(tops), -1), k=5)
    for top, rows in zip(tops, evaluated, strict=True):
        answer = shop.recommend(shop.catalog.ids[top], k=5, out_of_stock=True)
        assert [bottom.row for bottom in answer.ranked] == rows.tolist()


def test_the_command_filters_and_gives_totals(shop, capsys):
    prices = {item["id"]: item["price"] for item in garmrec.list_items("tiny")}
    top = next(item for item, price in prices.items() if price)
    words = ["recommend", "--catalog", "tiny", "--top", top, "--max-price", "60", "--out-of-stock"]
    assert cli.main([*words, "--not-colour", "black", "--json"]) == 0
    outfits = objects(capsys.readouterr().out)[0]["outfits"]
    assert outfits
    for outfit in outfits:
        own = [prices[outfit[slot]] for slot in ("top", "bottom", "shoes")]
        assert max(own[1:]) <= 60
        assert (outfit["price"], outfit["currency"]) == (pytest.approx(sum(own)), "EUR")
    assert {item["price"] for item in garmrec.list_items("sample")} == {None}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_price": "cheap"}, "such as 49.90"),
        ({"max_price": float("nan")}, "such as 49.90"),
        ({"min_price": 50, "max_price": 20}, "above the highest"),
        ({"not_group": "Spring"}, "There are: Summer, Winter"),
        ({"audience": "dogs"}, "women, men or kids"),
        ({"catalog": "sample", "max_price": 20}, "has no prices"),
        ({"k": 2.5}, "whole number"),
        ({"top": None, "bottom": "b001", "category": "Jeans"}, "as in top:VALUE"),
        ({"top": None, "bottom": "b001", "colour": "blue"}, "as in top:VALUE"),
        ({"top": None, "bottom": "b001", "pin_bottom": "nope"}, "no other can be pinned"),
        ({"top": None, "all": True, "not_colour": "top:blue"}, "starts from"),
    ],
)
def test_a_limit_that_means_nothing_is_refused(shop, options, words):
    with pytest.raises(GarmrecError, match=words):
        garmrec.recommend(**{"catalog": "tiny", "top": "t001"} | options)


def test_limits_survive_the_url_and_a_saved_case():
    for (first, _), (second, _) in combinations(CASES, 2):
        query = Query.of(top="t001", pin_bottom="b001", **first | second)
        url = address.to_url(Question("tiny", query), "recommend")
        again = address.from_url(url).query
        assert replace(again, filters=query.filters) == query
        for slot, name in product(COMPLETING, (*LABEL_FILTERS, *PRICE_FILTERS)):
            assert again.values(slot, name) == query.values(slot, name)
        assert cases.get(cases.save(cases.Case("tiny", "", "Case", query)).id).query == query


def test_a_saved_board_keeps_its_prices_and_only_links_to_the_web(shop):
    answer = garmrec.recommend(catalog="tiny", top="t001", min_price=1)
    taken = snapshots.take(export.scene([answer]), shrink=False)
    shown = snapshots.scene(taken).board
    assert "9.90 EUR" in shown and 'href="https://shop.example/?a=' in shown
    for scheme in ("javascript:", "data:text/html,"):
        edited = taken | {"board": taken["board"].replace('href="https:', f'href="{scheme}')}
        assert "href" not in snapshots.scene(edited).board


def test_a_list_is_full_where_one_audience_has_few_shoes(shop):
    catalog = Catalog(shop.catalog.manifest)
    whom = np.full(len(catalog.items), AUDIENCES.index("women"))
    whom[catalog.rows("top")] = ANYONE
    whom[catalog.rows("bottom")[:4]] = whom[catalog.rows("shoes")[3:]] = AUDIENCES.index("men")
    catalog.audiences = whom
    outfits = opening.opened(catalog).recommend("t001", out_of_stock=True).outfits
    assert len(outfits) == 10
    assert all(whom[own.rows["bottom"]] == whom[own.rows["shoes"]] for own in outfits)


@pytest.mark.parametrize("run", [None, "popular"])
def test_what_a_profile_has_rejected_is_not_shown_to_it_again(tiny, run):
    method, profiles = garmrec.load("tiny", run=run), Profiles(tiny.catalog.manifest.uid)
    key, tops = profiles.create("Picky").id, tiny.catalog.rows("top")[:2]
    for slots in (("bottom", "shoes"), SLOTS, ("bottom",), ("top", "shoes"), ("bottom", "shoes")):
        first = method.recommend("t001", key).outfits[0]
        profile = profiles.rate(key, {slot: first.ids[slot] for slot in slots}, False)
        batch = method.best_outfits(tops, Query(profile=key)).outfits
        for top, from_batch in zip(tiny.catalog.ids[tops], batch, strict=True):
            outfits = method.recommend(top, key).outfits
            assert [own.rows["bottom"] for own in outfits] == from_batch["bottom"].tolist()
            for outfit, opinion in product(outfits, profile.opinions):
                assert not opinion["pieces"].items() <= outfit.ids.items()
    pinned = {"pin_bottom": first.ids["bottom"], "pin_shoes": first.ids["shoes"]}
    assert method.recommend("t001", key, **pinned).outfits


def test_a_price_limit_is_in_one_currency(tiny, source, tmp_path):
    folder = shutil.copytree(source, tmp_path / "source")
    items = pd.read_csv(folder / "items.csv")
    items["price"] = np.resize(["90 JPY", "90 EUR", "200 EUR"], len(items))
    items.to_csv(folder / "items.csv", index=False)
    garmrec.import_catalog(folder, "tiny", add=True)
    ask = partial(garmrec.recommend, catalog="tiny", top="t001", max_price=100)
    with pytest.raises(GarmrecError, match="EUR and JPY, which cannot be compared"):
        ask()
    with pytest.raises(GarmrecError, match="no prices in 'USD'"):
        ask(currency="USD")
    prices, answer = items.set_index("id")["price"], ask(currency="eur")
    assert {prices[o.ids[slot]] for o in answer.outfits for slot in COMPLETING} == {"90 EUR"}
    assert "Priced in eur" in board.board(answer)
