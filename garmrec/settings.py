"""Every setting of the models and their training."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.fields import FieldInfo

from garmrec.errors import GarmrecError

#: The change that scores outfits as the FHN paper does.
FHN_ALONE = {"ranking.outfits": "fhn"}
_BEFORE_FORMAT_2 = {
    "mirror": False,
    "enough_likes": 1,
    "binary_likes": True,
    "memory.demand": False,
    "ranking.outfits": "fhn",
    "ranking.shoe_repeats": 2,
    "ranking.kind_repeats": 100,
    "ranking.alike": 1,
    "ranking.group": 0,
}


class Section(BaseModel):
    """Settings that are checked when made and never change."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Fitting(Section):
    """What every gradient trainer needs."""

    epochs: int = Field(default=30, ge=1, le=10_000, description="Passes over the training outfits")
    batch: int = Field(default=256, ge=4, le=65_536, description="Outfits in one step")
    rate: float = Field(default=3e-3, gt=0, le=10, description="Peak learning rate")
    decay: float = Field(default=0.01, ge=0, le=10, description="Weight decay")


class FHNSettings(Fitting):
    batch: int = Field(default=512, ge=4, le=65_536, description="Outfits in one step")
    rate: float = Field(default=6e-3, gt=0, le=10, description="Peak learning rate")
    decay: float = Field(default=0.5, ge=0, le=10, description="Weight decay")
    bits: int = Field(
        default=256, ge=8, le=512, multiple_of=8, description="Code length per modality"
    )
    pair_share: float = Field(
        default=0, ge=0, le=0.5, description="Share of the bits that remember a bottom's shoes"
    )
    modality: Literal["image", "text", "both"] = Field(
        default="image", description="What codes are made of"
    )
    weighting: Literal["T0", "T1", "T2", "T3"] = Field(
        default="T3", description="Learned bit weights: none, taste, match, both"
    )
    terms: Literal["both", "match", "taste"] = Field(
        default="both", description="Which terms are trained"
    )
    loss: Literal["softmax", "bpr"] = Field(
        default="softmax",
        description="Rank against the whole batch, or one negative as in the paper",
    )
    hard: float = Field(
        default=0, ge=0, le=1, description="Share of negatives from other users (FHN-H)"
    )
    hidden: int = Field(default=512, ge=8, le=4096, description="Width of each hashing head")
    dropout: float = Field(default=0.4, ge=0, le=0.9, description="Dropout in the heads")
    noise: float = Field(
        default=0.35, ge=0, le=3, description="Noise on the features while training"
    )
    scale: float = Field(
        default=8, gt=0, le=100, description="The score of codes that agree in full"
    )
    same_group: float = Field(
        default=2, ge=0, le=20, description="How much more negatives of the same season count"
    )
    finetune: Literal["no", "dinov2", "alexnet"] = Field(
        default="no", description="A backbone to train end to end"
    )
    pretrained: bool = Field(
        default=True, description="Start that backbone from ImageNet or DINOv2 weights"
    )


class AutoencoderSettings(Fitting):
    epochs: int = Field(default=60, ge=1, le=10_000, description="Passes over the training pairs")
    batch: int = Field(default=64, ge=4, le=65_536, description="Pairs in one step")
    architecture: Literal["features", "paper"] = Field(
        default="features", description="Encode backbone features, or pixels as the paper does"
    )
    joint: bool = Field(default=True, description="Blend the top's and the bottom's code")


class MemorySettings(Section):
    writes: Literal["controller", "all", "random"] = Field(
        default="controller", description="What decides which pairs are kept"
    )
    share: float = Field(
        default=0.48, gt=0, le=1, description="Most of the pairs that memory may keep"
    )
    limit: int = Field(default=20_000, ge=16, le=1_000_000, description="Most entries in memory")
    reads: int = Field(default=300, ge=1, le=2000, description="K of the best-of-K error")
    error: Literal["codes", "pixels"] = Field(
        default="codes", description="Where that error is measured"
    )
    key: Literal["match", "autoencoder"] = Field(
        default="match", description="What tops are compared by"
    )
    merge: bool = Field(
        default=True, description="A pair that is not written joins the entry that has it"
    )
    demand: bool = Field(
        default=True, description="A missing bottom counts for more the more often it is worn"
    )
    epochs: int = Field(default=7, ge=1, le=100, description="Passes that train the controller")


class MFSettings(Fitting):
    epochs: int = Field(default=20, ge=1, le=10_000, description="Passes over the users' bottoms")
    rate: float = Field(default=1e-2, gt=0, le=10, description="Peak learning rate")
    factors: int = Field(default=32, ge=2, le=512, description="Numbers that describe a taste")


class BlendSettings(Section):
    folds: int = Field(
        default=3,
        ge=0,
        le=5,
        description="Most fifths of the outfits that are held out in turn to weigh the terms",
    )


class RankingSettings(Section):
    """How answers are ranked. These can change without training."""

    outfits: Literal["all", "fhn"] = Field(
        default="all", description="Score outfits by all terms, or by the FHN alone as in the paper"
    )
    shoe_repeats: int = Field(
        default=1, ge=1, le=100, description="Most outfits in a list with one pair of shoes"
    )
    kind_repeats: int = Field(
        default=4, ge=1, le=100, description="Most outfits with one category and colour of bottom"
    )
    alike: float = Field(
        default=0.85,
        gt=0,
        le=1,
        description="Bottoms that look more alike than this share no list of outfits; 1 is off",
    )
    pool: int = Field(default=100, ge=1, le=100, description="Bottoms that are reordered")
    per_kind: int = Field(
        default=20, ge=1, le=100, description="Most memories of one category and colour"
    )
    habit: float = Field(
        default=0.12, ge=0, le=1, description="Preference for often merged memories"
    )
    memory: float = Field(
        default=1, ge=0, le=100, description="Weight of the memory key's similarity"
    )
    match: float = Field(default=1, ge=0, le=100, description="Factor on the FHN's match")
    pair: float = Field(
        default=0.33, ge=0, le=100, description="Further factor on the match of bottom and shoes"
    )
    cloth: float = Field(default=1, ge=0, le=100, description="Factor on sharing the top's cloth")
    popularity: float = Field(
        default=0.8, ge=0, le=100, description="Factor on how often a piece was worn"
    )
    group: float = Field(default=1, ge=0, le=100, description="Factor on sharing the top's group")
    taste: float = Field(default=1, ge=0, le=100, description="Factor on the profile's taste")
    variety: float = Field(
        default=1, ge=0, le=100, description="Weight of a kind not yet in the list"
    )


class Settings(Section):
    seed: int = Field(
        default=0, ge=0, lt=2**31, description="Seed of the training; never of the split"
    )
    backbone: str = Field(
        default="dinov2",
        min_length=1,
        max_length=1000,
        description="Frozen network for photo features: dinov2, a timm or Hugging Face model, a "
        "folder, or none for colour and outline alone",
    )
    untidy_views: bool = Field(
        default=True, description="Also train on tops pasted on busy backdrops"
    )
    mirror: bool = Field(default=True, description="See each top in a mirror too, and average")
    enough_likes: int = Field(
        default=10, ge=1, le=1000, description="Likes with which a profile pulls at full strength"
    )
    binary_likes: bool = Field(
        default=False, description="Round the code of a profile's likes to ±1, as a trained user's"
    )
    fit_valid: bool = Field(
        default=False, description="Train on the valid split too, once settings are chosen"
    )
    fhn: FHNSettings = FHNSettings()
    autoencoder: AutoencoderSettings = AutoencoderSettings()
    memory: MemorySettings = MemorySettings()
    mf: MFSettings = MFSettings()
    blend: BlendSettings = BlendSettings()
    ranking: RankingSettings = RankingSettings()

    @classmethod
    def stored(cls, values: dict[str, Any]) -> "Settings":
        """A run's settings. Those that its format did not have keep it behaving as it did."""
        settings = cls(**values)
        return settings if "blend" in values else settings.changed(_BEFORE_FORMAT_2)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.memory.error == "pixels" and self.memory.reads > 50:
            raise ValueError("with memory.error=pixels, memory.reads can be at most 50")
        if self.fhn.terms == "taste" and self.fhn.pair_share:
            raise ValueError("with fhn.terms=taste, fhn.pair_share must be 0")
        return self

    def flat(self) -> dict[str, Any]:
        """Every value under its dotted name, such as fhn.bits."""
        flat: dict[str, Any] = {}
        for name, value in self.model_dump().items():
            inner = value.items() if isinstance(value, dict) else None
            flat |= {f"{name}.{k}": v for k, v in inner} if inner else {name: value}
        return flat

    def changed(self, changes: dict[str, Any]) -> "Settings":
        """A checked copy with these dotted names changed. `epochs` sets every trainer's."""
        values, known = self.model_dump(), self.flat()
        if "epochs" in changes:
            every = {f"{name}.epochs": changes["epochs"] for name in ("fhn", "autoencoder", "mf")}
            changes = every | {name: v for name, v in changes.items() if name != "epochs"}
        for name, value in changes.items():
            if name not in known:
                raise GarmrecError(f"There is no setting {name!r}. `garmrec settings` lists them.")
            section, _, key = name.rpartition(".")
            (values[section] if section else values)[key] = value
        try:
            return Settings(**values)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "settings"
            cause = first["msg"].removeprefix("Value error, ")
            raise GarmrecError(f"{where}: {cause[0].lower()}{cause[1:]}.") from error


def field_of(name: str) -> FieldInfo:
    """The type, bounds and meaning of the setting with this dotted name."""
    section, _, key = name.rpartition(".")
    owner = type(getattr(Settings(), section)) if section else Settings
    return owner.model_fields[key]
