import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
import torch
from helpers import walk
from hypothesis import given, settings
from hypothesis import strategies as st

from garmrec.arrays import unit
from garmrec.catalog import audiences
from garmrec.fhn import products
from garmrec.mann import faiss_worker
from garmrec.mann.nearest import Nearest
from garmrec.recommender import search
from garmrec.recommender.search import Variety


@settings(max_examples=600, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 2**31),
    sizes=st.tuples(st.integers(1, 90), st.integers(1, 40)),
    bits=st.sampled_from([3, 8, 24, 128]),
    distinct=st.sampled_from([1, 4, 1000]),
    allowed=st.sampled_from([1, 0.5, 0.1]),
    k=st.integers(1, 14),
    int8=st.booleans(),
    repeats=st.sampled_from([1, 2, 100]),
    kind_repeats=st.sampled_from([1, 3, 100]),
    alike=st.sampled_from([0, 3, 6]),
    camps=st.sampled_from([(-1,), (-1, 0, 1), (0, 1, 2), (0, 0, 0, 0, 0, 1)]),
)
def test_outfit_search_equals_brute_force(
    seed, sizes, bits, distinct, allowed, k, int8, repeats, kind_repeats, alike, camps
):
    rng = np.random.default_rng(seed)
    pool = rng.choice(np.int8([-1, 1]), (distinct, bits))
    bottoms, shoes = (pool[rng.integers(distinct, size=size)] for size in sizes)
    weights, weight = rng.integers(-127, 128, bits) // rng.choice([1, 60]), rng.choice([0, 1, 40])
    spread = rng.choice([1, 3, 50_000])
    own = [rng.integers(spread, size=size) for size in sizes]
    masks = [rng.random(size) < allowed for size in sizes]
    photos = rng.integers(25, size=sizes[0])
    kinds, appearance = photos % 7, rng.choice(np.int8([-1, 1]), (25, 6))[photos]
    variety = Variety(kinds, kind_repeats, appearance, alike)

    def clash(row, shown):
        crowded = sum(kinds[row] == kinds[other] for other in shown) >= kind_repeats
        return crowded or any(appearance[row] @ appearance[other] > alike for other in shown)

    scores = weight * ((bottoms * weights) @ shoes.T) + own[0][:, None] + own[1] + 0.0
    scores[~np.outer(*masks)] = -np.inf
    of_bottoms, of_shoes = rng.choice(camps, sizes[0]), rng.choice(camps[::-1][:3], sizes[1])
    scores[audiences.clash(of_bottoms[:, None], of_shoes)] = -np.inf
    best_pairs = np.argsort(-scores, axis=None, kind="stable")[: 3 * k]
    chosen = rng.permutation(best_pairs)[: rng.choice([0, 1, k])]
    banned = np.stack(np.unravel_index(chosen, sizes), 1)
    scores[*banned.T] = -np.inf
    a, b = (np.where(mask, terms, search.OUT) for mask, terms in zip(masks, own, strict=True))
    # Small blocks, so that the bounds and not the first block decide.
    with (
        mock.patch.multiple(search, _SEED=8, _BLOCK=16, _MOST_KEPT=int(rng.choice([3, 20, 4096]))),
        mock.patch.object(products, "_has_int8", lambda: int8),
    ):
        best = products.maxima(bottoms * weights, shoes)
        duplicates = (
            search.Duplicates(bottoms, of_bottoms, photos),
            search.Duplicates(shoes, of_shoes),
        )
        exact = search.OutfitSearch(
            search.Side(products.operand(bottoms), best[0], duplicates[0], of_bottoms),
            search.Side(products.operand(shoes), best[1], duplicates[1], of_shoes),
            weights,
        )
        found = exact.best(
            a, b, int(weight), k, column_repeats=repeats, variety=variety, banned=banned
        )
    assert [tuple(row) for row in found.tolist()] == walk(scores, k, repeats, clash)
    assert len(found) == min(k, np.isfinite(scores).any(1).sum())
    alone = np.where(masks[0], own[0], -np.inf)[:, None]
    assert search.best_alone(a, k, variety).tolist() == [r for r, *_ in walk(alone, k, k, clash)]


@pytest.mark.parametrize("int8", [True, False])
def test_products_are_the_same_for_shared_items_and_a_row_each(int8):
    rng = np.random.default_rng(0)
    queries, items = rng.integers(-254, 255, (3, 320)), rng.integers(-127, 128, (50, 320))
    with mock.patch.object(products, "_has_int8", lambda: int8):
        shared = products.with_each(queries, products.operand(items))
    each = products.with_each(queries, torch.from_numpy(np.tile(items, (3, 1, 1))).float())
    assert np.array_equal(shared, queries @ items.T) and np.array_equal(each, shared)


@pytest.mark.parametrize("most", [127, 16_000])
def test_a_long_scan_is_exact_and_finds_the_highest(most):
    rng = np.random.default_rng(most)
    codes, weights = rng.choice(np.int8([-1, 1]), (70_000, 192)), rng.integers(-most, most + 1, 192)
    codes[0] = np.sign(weights) | 1
    scores = products.linear(products.operand(codes), weights[None])[0]
    assert np.array_equal(scores, codes @ weights)
    highest = scores[search._highest(scores, len(scores))]
    assert np.array_equal(np.sort(highest), np.sort(scores)[-len(highest) :])


@pytest.mark.parametrize("where", ["inside", "apart"])
def test_nearest_is_by_cosine_among_the_allowed(where, monkeypatch):
    monkeypatch.setenv("GARMREC_FAISS", where)
    index = Nearest(np.array([[9, 0], [1, 1], [0, 2.0]]))
    similarity, places = index.search(np.array([[1, 0.0]]), 2)
    assert places.tolist() == [[0, 1]]
    assert similarity[0] == pytest.approx([1, 0.5**0.5])
    assert index.search(np.array([[1, 0.0]]), 2, np.array([False, False, True]))[1].tolist() == [
        [2, -1]
    ]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**31), st.integers(1, 12), st.integers(1, 40), st.sampled_from([None, 0.3]))
def test_equal_vectors_are_found_in_their_order(seed, distinct, count, share):
    rng = np.random.default_rng(seed)
    kinds, pool = rng.integers(distinct, size=30), unit(rng.normal(size=(distinct, 6)))
    queries, allowed = unit(rng.normal(size=(3, 6))), share and rng.random(30) < share
    similarity, places = Nearest(pool[kinds]).search(queries, count, allowed)
    for query, found, values in zip(queries, places, similarity, strict=True):
        cosines = (pool @ query)[kinds]
        order = [p for p in np.argsort(-cosines, kind="stable") if share is None or allowed[p]]
        assert found.tolist() == (order + [-1] * count)[:count]
        assert values[found >= 0] == pytest.approx(cosines[order[:count]], abs=1e-5)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**31), st.integers(1, 60), st.integers(1, 40), st.sampled_from([None, 0.3]))
def test_each_query_takes_the_nearest_that_is_left(seed, distinct, count, share):
    rng = np.random.default_rng(seed)
    kinds, pool = rng.integers(distinct, size=30), unit(rng.normal(size=(distinct, 6)))
    queries, allowed = unit(rng.normal(1, 0.3, (count, 6))), share and rng.random(30) < share
    left, expected = [p for p in range(30) if share is None or allowed[p]], []
    for query in queries[: len(left)]:
        expected.append(left.pop(np.argmax((pool @ query)[kinds[left]])))
    assert Nearest(pool[kinds]).one_each(queries, allowed)[1].tolist() == expected


def test_a_large_index_finds_what_it_holds():
    vectors = np.random.default_rng(0).normal(size=(faiss_worker.EXACT_UP_TO + 100, 16))
    assert Nearest(vectors).search(vectors[:50], 4)[1][:, 0].tolist() == list(range(50))


def test_kept_apart_faiss_never_meets_torch(monkeypatch):
    monkeypatch.setenv("GARMREC_FAISS", "apart")
    script = """
import sys, garmrec, psutil
assert garmrec.recommend(top="t001").ranked
workers = psutil.Process().children()
assert workers and "faiss" not in sys.modules
for worker in workers if psutil.LINUX else ():
    assert not any("libtorch" in mapped.path for mapped in worker.memory_maps())
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == 0


def test_a_large_index_fills_every_list_though_its_cells_are_small():
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((9000, 16))
    index, count = Nearest(vectors), 1000  # three cells hold about 300
    _, places = index.search(vectors[:20], count)
    assert places[:, 0].tolist() == list(range(20))
    assert all(len(set(found) - {-1}) == count for found in places.tolist())
    allowed = np.arange(9000) % 7 == 3
    assert index.search(vectors[[3, 10]], 1, allowed)[1].tolist() == [[3], [10]]
