"""User factors in closed form, from who wore what."""

import numpy as np
from scipy import sparse

from garmrec.arrays import unit


def wears(users: np.ndarray, items: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """1 where a user wore an item."""
    counts = sparse.csr_array((np.ones(len(users), np.float32), (users, items)), shape)
    counts.data[:] = 1
    return counts


def user_factors(worn: sparse.csr_array, factors: int, rng: np.random.Generator) -> np.ndarray:
    """Unit vectors from the leading eigenvectors of the users' overlap with one another.

    A user's overlap with themselves is left out: it is large, and says nothing about taste.
    """
    by_user = sparse.diags_array(worn.sum(1).clip(1) ** -0.5)
    by_item = sparse.diags_array(worn.sum(0).clip(1) ** -0.25)
    scaled = (by_user @ worn @ by_item).astype(np.float32)
    own, transposed = scaled.power(2).sum(1)[:, None], scaled.T.tocsr()

    def overlap(vectors: np.ndarray) -> np.ndarray:
        return scaled @ (transposed @ vectors) - own * vectors

    basis = rng.standard_normal((worn.shape[0], factors + 8), np.float32)
    for _ in range(6):
        basis = np.linalg.qr(overlap(basis))[0]
    power, axes = np.linalg.eigh(basis.T @ overlap(basis))
    vectors = (basis @ axes * np.sqrt(np.abs(power)))[:, ::-1][:, :factors]
    return unit(np.pad(vectors, ((0, 0), (0, factors - vectors.shape[1]))))
