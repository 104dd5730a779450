"""The catalogs of a workspace, by name. Nothing here opens their tables."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from garmrec.errors import GarmrecError
from garmrec.store import atomic, formats, workspace
from garmrec.store.workspace import SAMPLE

MANIFEST = "catalog.json"


@dataclass(frozen=True)
class Manifest:
    """A catalog's summary, and the names of its current files. Replacing it commits a change."""

    folder: Path
    #: Stays the same through renaming and replacing; runs, profiles and cases refer to it.
    uid: str
    layout: str
    #: Changes when the outfits or their splits do, and not when items are added.
    fingerprint: str
    counts: dict[str, int]
    files: dict[str, str]
    packs: list[str]
    drawn: bool = False
    report: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def has_photos(self) -> bool:
        return self.counts["photos"] > 0

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        return cls(folder=folder, **formats.read(folder / MANIFEST))

    def write(self) -> None:
        content = asdict(self)
        del content["folder"]
        formats.write(self.folder / MANIFEST, content)


def names() -> list[str]:
    """Every catalog's name, the sample first."""
    found = (workspace.home() / "catalogs").glob(f"*/{MANIFEST}")
    return [SAMPLE, *sorted(path.parent.name for path in found)]


def manifest(name: str) -> Manifest:
    """The catalog of that name."""
    if name not in names():
        raise GarmrecError(f"There is no catalog named {name!r}. There are: {', '.join(names())}.")
    if name == SAMPLE:
        return Manifest.read(workspace.builtin("assets", SAMPLE))
    return Manifest.read(workspace.home() / "catalogs" / name)


def name_of(uid: str) -> str:
    """The present name of the catalog that a run, profile or case belongs to."""
    for name in names():
        if manifest(name).uid == uid:
            return name
    raise GarmrecError("The catalog that this belongs to has been deleted.")


def editable(name: str) -> Manifest:
    """The catalog of that name, unless it is the built-in one."""
    if name == SAMPLE:
        raise GarmrecError("The built-in sample cannot be changed. Use another name.")
    return manifest(name)


def free_folder(name: str, *, replace: bool = False) -> Path:
    """Where a catalog of that name would go. Names differing only in case count as the same."""
    taken = {other.casefold(): other for other in names()}.get(
        workspace.checked_name(name).casefold()
    )
    if taken is None:
        return workspace.folder("catalogs") / name
    existing = editable(taken)
    if not replace:
        raise GarmrecError(
            f"A catalog named {taken!r} exists already. Choose another name, or replace it "
            "(--replace)."
        )
    return existing.folder


def rename(name: str, new_name: str) -> None:
    """Give a catalog another name. Its runs, profiles and cases follow."""
    with atomic.lock("catalogs"):
        source, target = editable(name).folder, free_folder(new_name)
        if target.exists():  # left by an import that was killed before its manifest was written
            atomic.remove_folder(target)
        source.rename(target)
