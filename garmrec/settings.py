"""Every setting of the models and their training."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, ValidationError, create_model
from pydantic.fields import FieldInfo

from garmrec.declaration import Fitting, Section
from garmrec.errors import GarmrecError
from garmrec.parts import PARTS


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


class GeneralSettings(Section):
    """The settings that belong to no one part."""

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


_SECTIONS = {name: part.settings for name, part in PARTS.items() if part.settings}
#: The parts that are trained in epochs.
_FITTED = [name for name, section in _SECTIONS.items() if issubclass(section, Fitting)]

if TYPE_CHECKING:

    class _WithParts(GeneralSettings):
        def __getattr__(self, part: str) -> Any: ...

else:
    _WithParts = create_model(
        "_WithParts",
        __base__=GeneralSettings,
        **{name: (section, section()) for name, section in _SECTIONS.items()},
    )


class Settings(_WithParts):
    """The general settings, a section named after each part that declares one, and the ranking."""

    ranking: RankingSettings = RankingSettings()

    @classmethod
    def stored(cls, values: dict[str, Any]) -> Settings:
        """A run's settings."""
        if unknown := sorted(values.keys() - cls.model_fields.keys()):
            raise GarmrecError(
                f"That run has the settings {unknown[0]!r}, of a part that this garmrec lacks."
            )
        return cls(**values)

    def flat(self) -> dict[str, Any]:
        """Every value under its dotted name, such as fhn.bits."""
        flat: dict[str, Any] = {}
        for name, value in self.model_dump().items():
            if isinstance(value, dict):
                flat |= {f"{name}.{key}": inner for key, inner in value.items()}
            else:
                flat[name] = value
        return flat

    def changed(self, changes: dict[str, Any]) -> Settings:
        """A checked copy with these dotted names changed. `epochs` sets every trainer's."""
        values, known = self.model_dump(), self.flat()
        if "epochs" in changes:
            every = {f"{name}.epochs": changes["epochs"] for name in _FITTED}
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
