"""From likes to a taste that the models can score. Items stay frozen; only the user is fitted."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from garmrec.slots import SLOTS

#: How strongly a fitted MF vector is drawn towards no taste at all.
_PRIOR = 0.1
#: A rejection says less than a like.
_REJECTION = 0.7


class Taste(NamedTuple):
    """An FHN code and an MF vector. Both are zeros for no profile."""

    code: np.ndarray
    vector: np.ndarray


def confidence(slots: np.ndarray, liked: np.ndarray, enough: int) -> float:
    """From 0 to 1, how hard a taste with these opinions may pull. An outfit is one opinion."""
    evidence = np.bincount(slots, np.where(liked, 1.0, _REJECTION), minlength=1).max()
    return min(1.0, float(evidence) / enough)


def fit_code(
    unusual: np.ndarray, slots: np.ndarray, liked: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The code that ranks liked garments furthest above usual ones, and rejected ones below.

    `unusual` is each garment's code less the mean code of its slot. The score is linear in the
    user's code, so the best one points along the likes; it is made as long as a code of ±1. A slot
    counts more where the opinions agree.
    """
    signed = unusual * np.where(liked, 1.0, -_REJECTION)[:, None]
    pulls = np.stack([signed[slots == slot].sum(0) for slot in range(len(SLOTS))])
    pull = np.square(pulls).sum(1) @ pulls * weights
    return (pull / (np.sqrt(np.square(pull).mean()) + 1e-9)).astype(np.float32)


def fit_vector(opinions: np.ndarray, liked: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The MF vector under which liked bottoms are the likeliest choices among `usual` ones.

    Newton's method on a convex loss. The bottoms' bias is weighed like any other factor: it
    offsets the trained users' vectors, and means nothing to a vector that starts from zero.
    """
    vector = np.zeros(usual.shape[1])
    centre = usual.mean(0)
    spread = np.sqrt(np.square(usual - centre).sum(1).mean()) + 1e-6
    others, rated = ((x.astype(np.float64) - centre) / spread for x in (usual, opinions))
    pull = rated[liked].sum(0) - 0.35 * rated[~liked].sum(0)
    count = max(1, liked.sum())
    for _ in range(12 if len(liked) else 0):
        chance = softmax(others @ vector)
        mean = chance @ others
        curvature = count * ((others.T * chance) @ others - np.outer(mean, mean))
        slope = pull - count * mean - _PRIOR * vector
        step = np.linalg.solve(curvature + _PRIOR * np.eye(len(vector)), slope)
        vector += step / max(1, np.linalg.norm(step))
    return (vector / spread).astype(np.float32)
