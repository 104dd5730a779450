"""Turn any kind of profile into a taste under one model."""

from functools import cached_property

import numpy as np

from garmrec import profiles
from garmrec.arrays import few
from garmrec.encoding.item_index import ItemIndex
from garmrec.errors import GarmrecError
from garmrec.profiles import Taste
from garmrec.slots import PIECES, SLOTS
from garmrec.store.profiles import Profile, Profiles

#: Likes are weighed against at most this many of the catalog's items.
_USUAL = 4000


class Tastes:
    """A trained user's taste is looked up; any other is fitted from likes, with items frozen."""

    def __init__(self, index: ItemIndex) -> None:
        self.index, self.catalog = index, index.catalog
        model, count = index.model, len(index.model.facts.users)
        codes = (
            model.fhn.user_codes().cpu().numpy()
            if "fhn" in model
            else np.zeros((count, 0), np.int8)
        )
        vectors = (
            model.mf.tastes().cpu().numpy() if "mf" in model else np.zeros((count, 0), np.float32)
        )
        self._table = Taste(*(np.pad(part, ((0, 1), (0, 0))) for part in (codes, vectors)))
        places = {user: place for place, user in enumerate(model.facts.users)}
        self._users = {user: row for row, user in enumerate(self.catalog.user_names)}
        #: The model's place for each of the catalog's users; -1, which ends the array, is nobody.
        self.places = np.array([*(places.get(user, -1) for user in self._users), -1])

    def of_users(self, users: np.ndarray) -> Taste:
        """Tastes for rows of the user table; -1 is no profile."""
        return Taste(*(part[self.places[users]] for part in self._table))

    def of(self, profile: str | Profile | None) -> Taste:
        """The taste of a user's id, a stored profile's id, a profile, or nobody."""
        if isinstance(profile, Profile):
            return self._from_opinions(profile)
        if not profile:
            return self.of_users(np.asarray(-1))
        if profile in self._users:
            user = self._users[profile]
            return (
                self.of_users(np.asarray(user))
                if self.places[user] >= 0
                else self._from_outfits(user)
            )
        if stored := Profiles(self.catalog.manifest.uid).find(str(profile)):
            return self._from_opinions(stored)
        raise GarmrecError(
            f"The catalog {self.catalog.name!r} has no profile {profile!r}. "
            "`garmrec list users` shows them."
        )

    def fit(self, rows: np.ndarray, liked: np.ndarray) -> Taste:
        """A new user's taste from liked and rejected items."""
        code, vector = self.of_users(np.asarray(-1))
        slots = self.catalog.slots[rows]
        if len(code):
            weights = self.index.model.fhn.rounded().taste
            unusual = self.index.hashes(rows) - self._usual_codes[slots]
            code = profiles.fit_code(unusual, slots, liked, weights)
            if self.index.model.settings.binary_likes:
                code = np.where(code >= 0, np.float32(1), np.float32(-1))
        if len(vector):
            rated = self.factors(rows[slots == 1])
            vector = profiles.fit_vector(rated, liked[slots == 1], self._usual_factors)
        enough = self.index.model.settings.enough_likes
        confidence = np.float32(profiles.confidence(slots, liked, enough))
        return Taste(confidence * code, confidence * vector)

    def factors(self, bottoms: np.ndarray) -> np.ndarray:
        """MF factors and bias of these bottoms."""
        if "factors" in self.index.arrays:
            return self.index.arrays["factors"][bottoms].astype(np.float32)
        known = self.index.known[bottoms]
        return self.index.model.mf.bottoms.numpy()[known] * (known >= 0)[..., None]

    def _from_outfits(self, user: int) -> Taste:
        """A user whom the model never met, such as a renamed one, likes what they have worn."""
        outfits = self.catalog.split("train")
        rows = outfits[outfits["user"] == user][PIECES].to_numpy().ravel()
        return self.fit(rows[rows >= 0], rows[rows >= 0] >= 0)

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
