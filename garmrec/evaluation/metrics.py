"""The metrics, as plain functions of scores and relevance. Ties get shared credit."""

import numpy as np


def hit(relevant: np.ndarray, k: int) -> np.ndarray:
    """Accuracy@K and Recall@K, per list: 1 if any of the first k is relevant (MANN, 4.1)."""
    return relevant[:, :k].any(1).astype(float)


def average_precision(relevant: np.ndarray, k: int) -> np.ndarray:
    """Per list, the mean of precision@i over the relevant ranks i ≤ k; 0 if there are none.

    The MANN paper does not define its mAP. This one asks how early the hits come, not how many.
    """
    first = relevant[:, :k]
    precision = first.cumsum(1) / np.arange(1, first.shape[1] + 1)
    return (precision * first).sum(1) / first.sum(1).clip(1)


def auc(positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """Per positive, the share of the negatives that score lower; a tie counts half."""
    ordered = np.sort(negatives)
    below = np.searchsorted(ordered, positives, "left")
    not_above = np.searchsorted(ordered, positives, "right")
    return (below + not_above) / (2 * len(ordered))


def ndcg(positives: np.ndarray, negatives: np.ndarray) -> float:
    """The FHN paper's NDCG of one list: the mean of NDCG@m over every cutoff m.

    The discount is 1 / log2(max(rank, 2)). Tied outfits share their relevance evenly.
    """
    scores = np.concatenate([positives, negatives])
    relevant = np.arange(len(scores)) < len(positives)
    _, level, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    gains = np.repeat(np.bincount(level, relevant) / sizes, sizes)
    discount = 1 / np.log2(np.arange(1, len(scores) + 1).clip(2))
    return float(np.mean((gains * discount).cumsum() / (relevant * discount).cumsum()))


def first_wins(candidates: np.ndarray) -> np.ndarray:
    """Fill-in-the-blank and pairwise AUC, per row: does column 0 score highest? Ties share."""
    best = candidates == candidates.max(1, keepdims=True)
    return best[:, 0] / best.sum(1)


def wins(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """The winning rate, per user: 1 if ours is higher, one half if the two are equal."""
    return first_wins(np.stack([ours, theirs], 1))
