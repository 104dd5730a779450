"""Which models each experiment trains."""

from typing import Any, NamedTuple

from garmrec.errors import GarmrecError
from garmrec.presets import PRESETS
from garmrec.settings import Settings
from garmrec.workspace.catalogs import Manifest


class Variant(NamedTuple):
    """One model of a sweep: a series of a chart, a place on its x axis, and changed settings."""

    series: str
    changes: dict[str, Any]
    x: float = 0


class Experiment(NamedTuple):
    """`measure` names the function of `measures` that trains and scores a variant."""

    title: str
    measure: str
    variants: list[Variant]
    seeds: int = 1


def _paper(*sections: str) -> dict[str, Any]:
    return {n: v for n, v in PRESETS["paper"][1].items() if n.startswith(sections)}


#: The other backbones are compared with this one, case by case.
REFERENCE_BACKBONE = "dinov2"
_BACKBONES = (REFERENCE_BACKBONE, "timm/resnet18.a1_in1k", "google/siglip-base-patch16-224")
_SHARES = (0.03, 0.1, 0.2, 0.48)
EXPERIMENTS = {
    "ranking": Experiment("Longer lists (accuracy at K)", "everything", [Variant("garmrec", {})]),
    "memory": Experiment(
        "Memory growth",
        "memory",
        [Variant("Controller", {"memory.share": share}, share) for share in _SHARES]
        + [Variant("Everything", {"memory.writes": "all"}, 1)],
    ),
    "bits": Experiment(
        "Code length",
        "codes",
        [Variant("FHN", {"fhn.bits": bits}, bits) for bits in (16, 32, 64, 128, 256)],
        seeds=3,
    ),
    "fhn": Experiment(
        "Outfit model (FHN ablations)",
        "codes",
        [Variant("Default", {}), Variant("With pair bits", {"fhn.pair_share": 0.25})]
        + [Variant(f"Weighting {t}", {"fhn.weighting": t}) for t in ("T0", "T1", "T2")]
        + [
            Variant("Text only", {"fhn.modality": "text"}),
            Variant("Image and text", {"fhn.modality": "both", "fhn.bits": 128}),
            Variant("Trained on match alone", {"fhn.terms": "match"}),
            Variant("Trained on taste alone", {"fhn.terms": "taste"}),
            Variant("Hard negatives (FHN-H)", {"fhn.hard": 0.8}),
            Variant("The paper's loss", {"fhn.loss": "bpr", "fhn.epochs": 100}),
        ],
    ),
    "mann": Experiment(
        "Sketches (MANN ablations)",
        "lists",
        [
            Variant("Default", {}),
            Variant("Separate autoencoders", {"autoencoder.joint": False}),
            Variant("Keyed by the autoencoder", {"memory.key": "autoencoder"}),
            Variant("Writing by error alone", {"memory.demand": False}),
            Variant("Without merging", {"memory.merge": False}),
            Variant("The paper's MANN", _paper("autoencoder", "memory", "ranking")),
        ],
    ),
    "rivals": Experiment("Rival methods", "rivals", [Variant("garmrec", {})]),
    "likes": Experiment("Learning from likes", "likes", [Variant("garmrec", {})]),
    "backbones": Experiment(
        "Backbones", "backbone", [Variant(name, {"backbone": name}) for name in _BACKBONES]
    ),
    "folds": Experiment(
        "Cross-validation", "fold", [Variant("garmrec", {}, fold) for fold in range(5)]
    ),
}


def variants(name: str, settings: Settings) -> list[Variant]:
    """An experiment's variants. The backbones are joined by the one that the settings name."""
    listed = EXPERIMENTS[name].variants
    if name == "backbones" and settings.backbone not in _BACKBONES:
        reference, *others = listed
        return [reference, Variant(settings.backbone, {}), *others]
    return listed


def for_catalog(name: str, catalog: Manifest) -> Experiment:
    """The experiment, if the catalog has what it needs."""
    if name not in EXPERIMENTS:
        raise GarmrecError(f"There is no experiment {name!r}. There are: {', '.join(EXPERIMENTS)}.")
    if name != "likes" and not catalog.has_photos:
        raise GarmrecError(
            f"The catalog {catalog.name!r} has no photos, so only `likes` can run on it."
        )
    if name == "likes" and catalog.counts["users"] < 3:
        raise GarmrecError("That experiment needs at least three users.")
    return EXPERIMENTS[name]
