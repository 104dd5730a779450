"""The ten best outfits of a large catalog, with every term of their score."""

from types import SimpleNamespace

import numpy as np
import torch

from benchmarks.figures import Figure, faster, median, once, shown, times
from garmrec.model.item_index import ItemIndex
from garmrec.model.network import CERTAIN, UNIT
from garmrec.recommender.outfitter import Outfitter
from garmrec.recommender.search import walk

SIZE, K = 50_000, 10


class Resampled(ItemIndex):
    """`size` bottoms and as many shoes, drawn from a real catalog and disturbed to differ.

    With `distinct`, only that many of each slot differ, and the others are exact copies.
    """

    def __init__(self, source, size, rng, distinct=None):
        count = distinct or size
        picked = np.concatenate(
            [rng.choice(source.catalog.rows(s), count) for s in ("bottom", "shoes")]
        )
        copies = np.r_[np.arange(size) % count, count + np.arange(size) % count]
        bits = source.arrays["bits"][picked]
        bits ^= np.packbits(
            rng.integers(10, size=(len(bits), 8 * bits.shape[1]), dtype=np.int8) == 0, axis=1
        )
        arrays = {"bits": bits, "groups": source.part("groups", picked)}
        arrays |= {
            name: _disturbed(source.part(name, picked), rng) for name in ("cloth", "appearance")
        }
        self.arrays = {name: array[copies] for name, array in arrays.items()}
        self.model, self.worn = source.model, source.worn[picked][copies]
        self.kinds = source.catalog.classes["both"][picked][copies] + 1
        rows = {"top": np.arange(0), "bottom": np.arange(size), "shoes": size + np.arange(size)}
        self.catalog = SimpleNamespace(
            items=copies,
            slots=np.repeat([1, 2], size),
            rows=rows.get,
            audiences=np.full(2 * size, -1),
        )
        self._raise_bounds(("bottom", "shoes"), np.arange(2 * size), lambda *_: None)


def _disturbed(vectors, rng):
    """Copies of one vector keep a cosine of about 0.8."""
    noise = rng.integers(-13, 14, vectors.shape, dtype=np.int8)
    return (vectors * np.float32(0.9) + noise).clip(-127, 127).astype(np.int8)


class Exact:
    """The product's search."""

    def __init__(self, index, ranking):
        self.outfitter, self.ranking = Outfitter(index, index.kinds), ranking
        self.outfitter.prepare("top")

    def best(self, query, masks=None):
        top, user = query
        field = self.outfitter.field("top", top, user[None], {})
        (best,) = self.outfitter.best(field, K, masks or {}, self.ranking)
        return [outfit["bottom"] for outfit in best]


class Plain:
    """What a competent user would write with torch: float32 products."""

    def __init__(self, exact):
        outfitter, index = exact.outfitter, exact.outfitter.index
        self.weights, self.variety = (
            outfitter.weights(exact.ranking),
            outfitter.variety(exact.ranking),
        )
        self.bits, self.cloth_model = outfitter.bits, index.model.cloth
        rows = [index.catalog.rows(slot) for slot in ("bottom", "shoes")]
        self.bottoms, self.shoes = (_floats(index.hashes(own)) for own in rows)
        self.cloth = _floats(index.part("cloth", rows[0])) / UNIT**2
        self.groups = [_floats(index.part("groups", own)) / CERTAIN**2 for own in rows]
        self.unworn = _floats(index.worn[rows[0]] == 0)
        self.wear = [
            _floats(
                w["worn"] * np.log((index.worn[own] + 0.5) / 1.5)
                + w["unworn"] * (index.worn[own] == 0)
            )
            for own, w in zip(rows, (self.weights.bottom, self.weights.shoes), strict=True)
        ]
        self.pair = _floats(self.weights.shoes["pair"] * self.bits.unit * self.bits.match)

    def query(self, top, user, weights):
        match, taste = top.hashes[0] * self.bits.match, self.bits.wishes(user)
        return _floats(self.bits.unit * (weights["match"] * match + weights["taste"] * taste))

    def own(self, query):
        top, found = query[0], []
        slots = (
            (self.bottoms, self.shoes),
            self.groups,
            self.wear,
            (self.weights.bottom, self.weights.shoes),
        )
        for codes, groups, wear, weights in zip(*slots, strict=True):
            same_group = (groups @ _floats(top.groups[0]) + 0.02).log()
            found.append(codes @ self.query(*query, weights) + wear + weights["group"] * same_group)
        evidence = _floats(self.cloth_model.evidence((self.cloth @ _floats(top.cloth[0])).numpy()))
        weights = self.weights.bottom
        return found[0] + evidence * (
            weights["cloth"] + weights["unworn cloth"] * self.unworn
        ), found[1]

    def among(self, rows, columns, a, b):
        """Walk the ten best shoes of the bottoms that reach highest; ten outfits need no more."""
        shoes, extra = self.shoes[columns].T.contiguous(), b[columns]
        if len(rows) > 1000:
            blocks = (
                torch.addmm(extra, self.bottoms[part] * self.pair, shoes)
                for part in rows.split(256)
            )
            reach = torch.cat([block.amax(1) for block in blocks])
            rows = rows[(reach + a[rows]).topk(1000).indices]
        scores, places = torch.addmm(extra, self.bottoms[rows] * self.pair, shoes).topk(K)
        return self.walk(rows, columns[places], scores + a[rows, None])

    def walk(self, rows, columns, scores):
        pairs = torch.stack([rows[:, None].expand_as(columns), columns, (1e5 * scores).long()], 2)
        return walk(pairs.flatten(0, 1).numpy(), K, 1, self.variety, np.zeros((0, 3), int))[
            :, 0
        ].tolist()

    def all_pairs(self, query, allowed=None):
        everything = torch.arange(len(self.bottoms))
        return self.among(
            everything if allowed is None else everything[allowed], everything, *self.own(query)
        )

    def shortlist(self, query, count):
        a, b = self.own(query)
        return self.among(a.topk(count).indices, b.topk(count).indices, a, b)


def _floats(values):
    return torch.from_numpy(np.asarray(values)).float()


def fastest_approximate(plain, queries, truth):
    """The shortest list of each slot's best that gives the right bottoms for 95% of the queries."""
    for count in 2 ** np.arange(5, 15):
        wrong = 0
        for query, right in zip(queries, truth, strict=True):
            if (wrong := wrong + (plain.shortlist(query, count) != right)) > 0.05 * len(queries):
                break
        else:
            return f"the best {count} of each slot", median(
                lambda q, n=count: plain.shortlist(q, n), queries
            )
    return None


def questions(inputs, count=100):
    """Tops, each with a user's code or nobody's."""
    recommender = inputs.recommender
    users = inputs.rng.integers(-1, len(recommender.catalog.users), count)
    tops = [recommender.stages.encoded(recommender.item(top)) for top in inputs.tops(count)]
    return list(zip(tops, recommender.tastes.of_users(users).code, strict=True))


def measure(inputs):
    source, ranking, rng = inputs.recommender.index, inputs.recommender.ranking, inputs.rng
    queries = questions(inputs)
    exact, building = once(lambda: Exact(Resampled(source, SIZE, rng), ranking))
    plain = Plain(exact)
    expected, all_pairs = once(lambda: plain.all_pairs(queries[0]))
    truth = [exact.best(query) for query in queries]
    assert truth[0] == expected, "the search is not exact"
    quick = times(exact.best, queries)
    yield faster("search against all pairs", all_pairs, np.median(quick), 1000)
    fallback = ("all pairs; none was right often enough", all_pairs)
    name, seconds = fastest_approximate(plain, queries, truth) or fallback
    detail = (
        f"{shown(np.median(quick))} (p95 {shown(np.percentile(quick, 95))}) against "
        f"{shown(seconds)}, {name}"
    )
    yield Figure("search against approximate", seconds / np.median(quick), 2, detail)
    yield faster("index build", all_pairs, building, 1)

    # A stand-in for a category: the fifth of the bottoms that lies furthest along one direction.
    along = (plain.bottoms @ plain.bottoms[0]).numpy()
    mask = along > np.quantile(along, 0.8)
    assert exact.best(queries[0], {"bottom": mask}) == plain.all_pairs(queries[0], mask), "filter"
    twins = Exact(Resampled(source, SIZE, rng, distinct=500), ranking)
    opposed = [(top, -top.hashes[0]) for top, _ in queries]
    for name, search, hard in (
        ("filter", lambda query: exact.best(query, {"bottom": mask}), queries),
        ("duplicates", twins.best, queries),
        ("opposing taste", exact.best, opposed),
    ):
        yield faster(f"search p95, {name}", all_pairs, np.percentile(times(search, hard), 95), 100)
