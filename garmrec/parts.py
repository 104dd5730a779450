"""The parts of the model, and what follows from their needs. Nothing here loads torch.

The order of training, `--models`, the settings and their form, the keys of cached stages and what
is stored all follow from the declarations.
"""

from collections.abc import Iterable

from garmrec.declaration import Part
from garmrec.fhn.declaration import FHN
from garmrec.mann.declaration import AUTOENCODER, MEMORY
from garmrec.mf.declaration import HISTORY, MF
from garmrec.terms.declaration import BLEND, CLOTH, GROUPS

#: Every paper's model reads photo features through this part.
PROJECTION = Part(
    name="projection",
    title="Projection",
    build="garmrec.model.projection:Projection",
    fit="garmrec.training.data:fit_projection",
    model=None,
    ignores=("seed", "fit_valid", "untidy_views"),
)
#: By name, in the order of training.
PARTS: dict[str, Part] = {}
#: The papers' models, each of which may have several parts.
_PAPERS = frozendict(mann="Memory (MANN)", mf="Taste (MF)", fhn="Outfits (FHN)")


def declare(part: Part) -> None:
    """Make a part known. The parts that it needs must be declared first, so are trained first."""
    if not part.name.isidentifier() or part.name in PARTS:
        raise ValueError(f"{part.name!r} cannot name a part: it is taken, or not an identifier")
    if unknown := [name for name in part.needs if name not in PARTS]:
        raise ValueError(f"the part {part.name!r} needs {unknown[0]!r}, so declare that one first")
    if not part.fit and not part.fit_on_ids:
        raise ValueError(f"the part {part.name!r} declares neither `fit` nor `fit_on_ids`")
    PARTS[part.name] = part


def with_needs(names: Iterable[str]) -> list[str]:
    """These parts and all that they need, in the order of training."""
    found = {PARTS[name].name for name in names}
    for part in reversed(PARTS.values()):
        if part.name in found:
            found.update(part.needs)
    return [name for name in PARTS if name in found]


def with_dependants(names: Iterable[str]) -> list[str]:
    """These parts and all that need them, in the order of training."""
    found = {PARTS[name].name for name in names}
    for part in PARTS.values():
        if found.intersection(part.needs):
            found.add(part.name)
    return [name for name in PARTS if name in found]


def models() -> dict[str, str]:
    """The words that `--models` takes, each with its title."""
    titles = dict(_PAPERS)
    for part in PARTS.values():
        if part.model_name:
            titles.setdefault(part.model_name, part.title)
    return titles


def of_models(chosen: Iterable[str]) -> list[str]:
    """The parts that are trained again for these words of `--models`."""
    words = set(chosen)
    return with_dependants(name for name, part in PARTS.items() if part.model_name in words)


for _part in (PROJECTION, FHN, AUTOENCODER, MF, CLOTH, GROUPS, BLEND, MEMORY, HISTORY):
    declare(_part)
