"""Turn any kind of profile into a taste. Items stay frozen; only the user is fitted."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from garmrec.arrays import ABSENT, Vocabulary, few, gather
from garmrec.model.item_index import ItemIndex
from garmrec.query import Profile
from garmrec.slots import PIECES, SLOTS

#: Likes are weighed against at most this many of the catalog's items.
_USUAL = 4000


class Tastes:
    """A trained user's taste is looked up; any other is fitted from likes, with items frozen."""

    def __init__(self, index: ItemIndex) -> None:
        self.index, self.catalog = index, index.catalog
        model, count = index.model, len(index.model.metadata.users)
        codes = (
            model.fhn.user_codes().cpu().numpy()
            if "fhn" in model
            else np.zeros((count, 0), np.int8)
        )
        vectors = (
            model.mf.tastes().cpu().numpy() if "mf" in model else np.zeros((count, 0), np.float32)
        )
        self._table = Taste(codes, vectors)
        self._places = Vocabulary(model.metadata.users).rows(self.catalog.users["id"])

    def places(self, users: np.ndarray) -> np.ndarray:
        """For rows of the user table, their places among the model's users."""
        return gather(self._places, users, ABSENT)

    def of_users(self, users: np.ndarray) -> Taste:
        """Tastes for rows of the user table. An absent user has none."""
        places = self.places(users)
        return Taste(gather(self._table.code, places), gather(self._table.vector, places))

    def of(self, profile: str | Profile | None) -> Taste:
        """The taste of a user's id, a profile, or nobody."""
        if isinstance(profile, Profile):
            return self._from_opinions(profile)
        if not profile:
            return self.of_users(np.asarray(ABSENT))
        user = self.catalog.user_ids.rows(str(profile))
        return self.of_users(user) if self.places(user) != ABSENT else self._from_outfits(int(user))

    def fit(self, rows: np.ndarray, liked: np.ndarray) -> Taste:
        """A new user's taste from liked and rejected items."""
        code, vector = self.of(None)
        slots = self.catalog.slots[rows]
        if len(code):
            weights = self.index.model.fhn.rounded().taste
            unusual = self.index.hashes(rows) - self._usual_codes[slots]
            code = fit_code(unusual, slots, liked, weights)
            if self.index.model.settings.binary_likes:
                code = np.where(code >= 0, np.float32(1), np.float32(-1))
        if len(vector):
            is_bottom = slots == SLOTS.index("bottom")
            rated = self.factors(rows[is_bottom])
            vector = fit_vector(rated, liked[is_bottom], self._usual_factors)
        enough = self.index.model.settings.enough_likes
        pull = np.float32(confidence(slots, liked, enough))
        return Taste(pull * code, pull * vector)

    def factors(self, bottoms: np.ndarray) -> np.ndarray:
        """MF factors and bias of these bottoms."""
        if "factors" in self.index.arrays:
            return self.index.arrays["factors"][bottoms].astype(np.float32)
        return gather(self.index.model.mf.bottoms.numpy(), self.index.known[bottoms])

    def _from_outfits(self, user: int) -> Taste:
        """A user whom the model never met, such as a renamed one, likes what they have worn."""
        outfits = self.catalog.split("train")
        rows = outfits[outfits["user"] == user][PIECES].to_numpy().ravel()
        rows = rows[rows != ABSENT]
        return self.fit(rows, np.ones(len(rows), bool))

    def _from_opinions(self, profile: Profile) -> Taste:
        rated = [
            (row, opinion["liked"])
            for opinion in profile.opinions
            for slot, item_id in opinion["pieces"].items()
            if (row := self.catalog.find(slot, item_id)) >= 0
        ]
        rows, liked = np.array(rated, int).reshape(-1, 2).T
        return self.fit(rows, liked > 0)

    @cached_property
    def _usual_codes(self) -> np.ndarray:
        samples = (few(self.catalog.rows(slot), _USUAL) for slot in SLOTS)
        return np.stack([self.index.hashes(rows).sum(0) / max(1, len(rows)) for rows in samples])

    @cached_property
    def _usual_factors(self) -> np.ndarray:
        """Bottoms as often as they are worn, which is what MF was trained against."""
        bottoms = self.catalog.rows("bottom")
        wears = np.repeat(bottoms, self.index.worn[bottoms])
        return self.factors(few(wears if len(wears) else bottoms, _USUAL))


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
