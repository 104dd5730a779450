import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from garmrec import arrays

seeded = settings(derandomize=True, database=None, deadline=None)
numbers = st.lists(st.integers(-1, 5), max_size=60)


@seeded
@given(numbers)
def test_earlier_alike_counts_the_same_value_before_each_place(kinds):
    counted = arrays.earlier_alike(np.array(kinds, int)).tolist()
    assert counted == [kinds[:place].count(kind) for place, kind in enumerate(kinds)]


@seeded
@given(st.integers(0, 300), st.integers(1, 80))
def test_chunks_lose_nothing_and_a_sample_keeps_its_limit(length, size):
    rows = np.arange(length)
    parts = list(arrays.chunks(rows, size))
    assert [row for part in parts for row in part] == list(rows)
    assert all(0 < len(part) <= size for part in parts)
    assert min(length, size) / 2 <= len(arrays.few(rows, size)) <= size
