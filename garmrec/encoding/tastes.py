"""Turn any kind of profile into a taste under one model."""

from functools import cached_property

import numpy as np

from garmrec import profiles
from garmrec.arrays import few
from garmrec.encoding.item_index import ItemIndex
from garmrec.profiles import Taste
from garmrec.rows import ABSENT, Vocabulary, gather
from garmrec.slots import PIECES, SLOTS
from garmrec.store.profiles import Profile, Profiles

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
        """The taste of a user's id, a stored profile's id, a profile, or nobody."""
        if isinstance(profile, Profile):
            return self._from_opinions(profile)
        if not profile:
            return self.of_users(np.asarray(ABSENT))
        user = self.catalog.user_ids.rows(str(profile))
        if user == ABSENT:
            stored = Profiles(self.catalog.manifest.uid).require(str(profile), self.catalog.name)
            return self._from_opinions(stored)
        return self.of_users(user) if self.places(user) != ABSENT else self._from_outfits(int(user))

    def fit(self, rows: np.ndarray, liked: np.ndarray) -> Taste:
        """A new user's taste from liked and rejected items."""
        code, vector = self.of(None)
        slots = self.catalog.slots[rows]
        if len(code):
            weights = self.index.model.fhn.rounded().taste
            unusual = self.index.hashes(rows) - self._usual_codes[slots]
            code = profiles.fit_code(unusual, slots, liked, weights)
            if self.index.model.settings.binary_likes:
                code = np.where(code >= 0, np.float32(1), np.float32(-1))
        if len(vector):
            is_bottom = slots == SLOTS.index("bottom")
            rated = self.factors(rows[is_bottom])
            vector = profiles.fit_vector(rated, liked[is_bottom], self._usual_factors)
        enough = self.index.model.settings.enough_likes
        confidence = np.float32(profiles.confidence(slots, liked, enough))
        return Taste(confidence * code, confidence * vector)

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
