"""How much each memory entry is used."""

import numpy as np

from garmrec.arrays import chunks, few
from garmrec.progress import Progress, silent
from garmrec.recommender.recommender import Recommender


def reads(recommender: Recommender, progress: Progress = silent) -> tuple[np.ndarray, int]:
    """For each entry, how many tops take it into their pool; and how many tops were asked."""
    tops, done = few(recommender.catalog.rows("top"), 3000), 0
    counts = np.zeros(len(recommender.model.memory), int)
    for part in chunks(tops, 256):
        encoded = recommender.index.encoded(part)
        for entries, _ in recommender.recall.read(encoded, recommender.ranking):
            counts[entries] += 1
        progress("Reading the memory for every top", done := done + len(part), len(tops))
    return counts, len(tops)
