"""The ten best outfits of a large catalog."""

import tracemalloc
from functools import partial

import numpy as np
import torch

from benchmarks.figures import Figure, faster, median, once, shown, times, within
from garmrec.search import outfits, products

SIZE, K = 50_000, 10


class Plain:
    """What a competent user would write with torch and faiss: float32 products."""

    def __init__(self, bottoms, shoes, weights):
        self.bottoms, self.shoes = (
            torch.from_numpy(bottoms).float(),
            torch.from_numpy(shoes).float(),
        )
        self.weights = torch.from_numpy(weights).float()

    def own(self, query):
        query = torch.from_numpy(query).float()
        return self.bottoms @ query, self.shoes @ query

    def among(self, rows, columns, a, b):
        """Walk the five best shoes of the bottoms that reach highest; ten outfits need no more."""
        shoes, extra = self.shoes[columns].T.contiguous(), b[columns]
        reach = torch.cat(
            [
                torch.addmm(extra, self.bottoms[part] * self.weights, shoes).amax(1)
                for part in rows.split(256)
            ]
        )
        rows = rows[
            (reach + a[rows]).topk(min(len(rows), 400 if len(columns) > 4096 else 100)).indices
        ]
        scores, places = torch.addmm(extra, self.bottoms[rows] * self.weights, shoes).topk(5)
        return self.walk(rows, columns[places], scores + a[rows, None])

    def walk(self, rows, columns, scores):
        pairs = torch.stack([rows[:, None].expand_as(columns), columns, scores.long()], 2)
        return outfits._walk(pairs.flatten(0, 1).numpy(), K, 2)

    def all_pairs(self, query):
        everything = torch.arange(len(self.bottoms))
        return self.among(everything, everything, *self.own(query))

    def shortlist(self, query, count):
        a, b = self.own(query)
        return self.among(a.topk(count).indices, b.topk(count).indices, a, b)

    def inverted(self, index, query, count):
        """For each of the best bottoms, ask an inverted file for its best shoes."""
        a, _ = self.own(query)
        rows = a.topk(count).indices
        scores, columns = index.search(
            (self.bottoms[rows] * self.weights).numpy() + np.float32(query), 5
        )
        return self.walk(
            rows,
            torch.from_numpy(columns),
            torch.from_numpy(scores).clamp(min=-1e6) + a[rows, None],
        )


def build(bottoms, shoes, weights, shared):
    best = products.maxima(bottoms * weights.astype(np.int8), shoes)
    return outfits.OutfitSearch(
        outfits.Side(bottoms, best[0], shared), outfits.Side(shoes, best[1], shared), weights
    )


def same(one, other):
    return one[:, 2].tolist() == other[:, 2].tolist()


def fastest_approximate(plain, queries, truth):
    """The quickest setting of either method that is right in 95% of the queries."""
    import faiss

    index = faiss.index_factory(plain.shoes.shape[1], "IVF256,Flat", faiss.METRIC_INNER_PRODUCT)
    index.train(plain.shoes.numpy())
    index.add(plain.shoes.numpy())

    def probing(probes, count):
        index.nprobe = probes
        return lambda query: plain.inverted(index, query, count)

    families = {
        "the best {} of each slot": (
            (2**n, lambda q, n=n: plain.shortlist(q, 2**n)) for n in range(6, 15)
        ),
        "faiss IVF with {} probes": (
            (p, probing(p, count)) for p, count in ((2, 256), (4, 1024), (8, 2048), (32, 4096))
        ),
    }
    found = {}
    for name, settings in families.items():
        for setting, search in settings:
            wrong = 0
            for query, right in zip(queries, truth, strict=True):
                if (wrong := wrong + (not same(search(query), right))) > 0.05 * len(queries):
                    break
            else:
                found[name.format(setting)] = median(search, queries[:20])
                break
    return min(found.items(), key=lambda item: item[1]) if found else None


def measure(inputs):
    recommender, rng = inputs.recommender, inputs.rng
    weights = recommender.outfitter.weights
    ours = partial(build, shared=recommender.model.fhn.shared_bits)
    tops = (
        recommender.index.hashes(np.array([recommender.item(top).row for top in inputs.tops(100)]))
        * weights.match
    )
    users = recommender.tastes.of_users(rng.integers(-1, len(recommender.catalog.users), 100)).code
    queries = tops + users * weights.taste
    bottoms, shoes = inputs.codes("bottom", SIZE), inputs.codes("shoes", SIZE)
    search, building = once(lambda: ours(bottoms, shoes, weights.match))
    plain = Plain(bottoms, shoes, weights.match)
    expected, all_pairs = once(lambda: plain.all_pairs(queries[0]))
    truth = [search.best(query, K) for query in queries]
    assert same(truth[0], expected), "the search is not exact"
    quick = times(lambda query: search.best(query, K), queries)
    yield faster("search against all pairs", all_pairs, np.median(quick), 1000)
    name, seconds = fastest_approximate(plain, queries, truth) or (
        "all pairs; none was right often enough",
        all_pairs,
    )
    detail = (
        f"{shown(np.median(quick))} (p95 {shown(np.percentile(quick, 95))}) against "
        f"{shown(seconds)}, {name}"
    )
    yield Figure("search against approximate", seconds / np.median(quick), 2, detail)
    yield faster("index build", all_pairs, building, 1)

    # A stand-in for a category: the fifth of the bottoms that lies furthest along one direction.
    along = bottoms.astype(np.float32) @ bottoms[0]
    mask = along > np.quantile(along, 0.8)
    twins = [codes[rng.integers(500, size=SIZE)] for codes in (bottoms, shoes)]
    opposed = tops - np.sign(tops) * np.abs(weights.taste)
    for name, codes, hard, allowed in (
        ("filter", None, queries, mask),
        ("duplicates", twins, queries, None),
        ("opposing taste", None, opposed, None),
    ):
        own, base = (
            (ours(*codes, weights.match), Plain(*codes, weights.match))
            if codes
            else (search, plain)
        )
        a, b = base.own(hard[0])
        rows = torch.arange(SIZE) if allowed is None else torch.from_numpy(np.flatnonzero(allowed))
        assert same(
            own.best(hard[0], K, rows=allowed), base.among(rows, torch.arange(SIZE), a, b)
        ), name
        slow = np.percentile(
            times(lambda q, own=own, allowed=allowed: own.best(q, K, rows=allowed), hard), 95
        )
        yield faster(f"search p95, {name}", all_pairs, slow, 100)

    larger = ours(
        inputs.codes("bottom", 10 * SIZE), inputs.codes("shoes", 10 * SIZE), weights.match
    )
    yield within(
        "search time at 10x the items",
        median(lambda q: larger.best(q, K), queries),
        np.median(quick),
        10,
    )
    large, small = (_bytes(index, queries[:20]) for index in (larger, search))
    yield Figure(
        "search memory at 10x the items",
        large / small,
        10,
        f"{large / 1e6:.0f} MB against {small / 1e6:.0f} MB",
        True,
    )


def _bytes(search, queries):
    """The index, and the most that a query allocates in numpy."""
    tracemalloc.start()
    times(lambda query: search.best(query, K), queries)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak + sum(
        array.nbytes for side in (search.rows, search.columns) for array in (*side.parts, side.best)
    )
