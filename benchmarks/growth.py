"""How the outfit search grows with ten times the items. Its index takes minutes to build."""

import tracemalloc

from benchmarks.figures import Figure, median, times, within
from benchmarks.search import SIZE, Exact, Resampled, questions


def measure(inputs):
    recommender, queries = inputs.recommender, questions(inputs)
    small, large = (
        Exact(Resampled(recommender.index, size, inputs.rng), recommender.ranking)
        for size in (SIZE, 10 * SIZE)
    )
    slow, quick = median(large.best, queries), median(small.best, queries)
    yield within("search time at 10x the items", slow, quick, 10)
    more, less = _bytes(large, queries[:20]), _bytes(small, queries[:20])
    detail = f"{more / 1e6:.0f} MB against {less / 1e6:.0f} MB"
    yield Figure("search memory at 10x the items", more / less, 10, detail, True)


def _bytes(search, queries):
    """The items' vectors, and the most that a query allocates in numpy."""
    tracemalloc.start()
    times(search.best, queries)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    pieces = [search.outfitter._pieces(slot) for slot in ("bottom", "shoes")]
    return peak + sum(array.nbytes for slot in pieces for array in slot)
