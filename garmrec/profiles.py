"""From likes to a taste that the models can score. Items stay frozen; only the user is fitted."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

#: How strongly a fitted MF vector is drawn towards no taste at all.
_PRIOR = 0.5


class Taste(NamedTuple):
    """An FHN code and an MF vector. Both are zeros for no profile."""

    code: np.ndarray
    vector: np.ndarray


def fit_code(
    opinions: np.ndarray, liked: np.ndarray, usual: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The ±1 code that ranks liked garments furthest above usual ones, and rejected ones below.

    `usual` is the mean code of each garment's slot. The score is linear in the user's bits, so
    each bit's best value is a sign.
    """
    pull = np.where(liked, 1.0, -0.7) @ (opinions - usual) * weights
    return np.where(pull >= 0, 1, -1).astype(np.int8) * np.int8(len(liked) > 0)


def fit_vector(opinions: np.ndarray, liked: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The MF vector under which liked bottoms are the likeliest choices among `usual` ones.

    Factors end in the bottom's bias, whose weight stays 1. Newton's method on a convex loss.
    """
    if not len(liked):
        return np.zeros(usual.shape[1], np.float32)
    centre = usual[:, :-1].mean(0)
    spread = np.sqrt(np.square(usual[:, :-1] - centre).sum(1).mean()) + 1e-6
    others, rated = ((x[:, :-1].astype(np.float64) - centre) / spread for x in (usual, opinions))
    pull = rated[liked].sum(0) - 0.35 * rated[~liked].sum(0)
    count, vector = max(1, liked.sum()), np.zeros(len(centre))
    for _ in range(12):
        chance = softmax(others @ vector + usual[:, -1])
        mean = chance @ others
        curvature = count * ((others.T * chance) @ others - np.outer(mean, mean))
        slope = pull - count * mean - _PRIOR * vector
        step = np.linalg.solve(curvature + _PRIOR * np.eye(len(vector)), slope)
        vector += step / max(1, np.linalg.norm(step))
    return np.append(vector / spread, 1).astype(np.float32)
