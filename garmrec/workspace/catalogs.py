"""The catalogs of a workspace, by name. Nothing here opens their tables."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from garmrec import workspace
from garmrec.errors import GarmrecError
from garmrec.workspace import SAMPLE, atomic, formats, migrations

MANIFEST = "catalog.json"
#: What to do about a damaged file of a catalog.
REMEDY = "Import the catalog again with --replace; its runs, profiles and cases stay."


@dataclass(frozen=True)
class Manifest:
    """A catalog's summary, and the names of its current files. Replacing it commits a change."""

    folder: Path
    #: Stays the same through renaming and replacing; runs, profiles and cases refer to it.
    uid: str
    layout: str
    #: Names the data that a model learns from: the outfits with their users, splits and photos.
    #: Captions, the order of rows and items that nobody wears leave it as it is.
    fingerprint: str
    counts: dict[str, int]
    files: dict[str, str]
    packs: list[str]
    drawn: bool = False
    report: dict[str, Any] = field(default_factory=dict)
    #: An earlier slot, the id and today's slot of each item that has changed its slot.
    moves: list[list[str]] = field(default_factory=list)
    #: By the fingerprint that data would get today, the one that it first had, for its models.
    first_fingerprints: dict[str, str] = field(default_factory=dict)
    #: What the last replace put aside: its `manifest`, the `run` it was shown with, and `when`.
    replaced: dict[str, Any] | None = None

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def has_photos(self) -> bool:
        return self.counts["photos"] > 0

    @property
    def file_names(self) -> list[str]:
        """The tables and photo packs."""
        return [*self.files.values(), *self.packs]

    @property
    def previous(self) -> Manifest | None:
        """The catalog as it was before the last replace, if that is still kept."""
        return Manifest(self.folder, **self.replaced["manifest"]) if self.replaced else None

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        try:
            return cls(folder=folder, **formats.read(folder / MANIFEST))
        except (formats.DamagedError, TypeError) as error:
            raise formats.DamagedError(folder / MANIFEST, REMEDY) from error

    def write(self) -> None:
        for record in migrations.records_to_settle():
            with suppress(GarmrecError):
                formats.write(record, formats.read(record))
        formats.write(self.folder / MANIFEST, self.to_json())

    def to_json(self) -> dict[str, Any]:
        content = asdict(self)
        del content["folder"]
        return content

    def path(self, file_name: str) -> Path:
        """Where one of the catalog's files is now: the catalog may have been renamed since."""
        path = self.folder / file_name
        if path.exists():
            return path
        present = by_uid(self.uid)
        if (present.folder / file_name).exists():
            return present.folder / file_name
        if file_name in present.file_names:
            raise formats.DamagedError(path, REMEDY)
        raise GarmrecError(f"The catalog {present.name!r} has changed meanwhile. Try again.")

    @contextmanager
    def table(self, name: str) -> Iterator[Path]:
        """The path of a table, for a block that reads it. A failure there is told as damage."""
        path = self.path(self.files[name])
        try:
            yield path
        except (OSError, ValueError) as error:
            raise formats.DamagedError(path, REMEDY) from error


def names() -> list[str]:
    """Every catalog's name, the sample first."""
    found = (workspace.home() / "catalogs").glob(f"*/{MANIFEST}")
    return [SAMPLE, *sorted(path.parent.name for path in found)]


def manifest(name: str) -> Manifest:
    """The catalog of that name."""
    if name not in names():
        raise GarmrecError(f"There is no catalog named {name!r}. There are: {', '.join(names())}.")
    return Manifest.read(_folder(name))


def listed() -> list[Manifest]:
    """Every catalog that can be read, the sample first. A damaged one hides no other."""
    found = []
    for name in names():
        with suppress(GarmrecError, FileNotFoundError):
            found.append(Manifest.read(_folder(name)))
    return found


def unreadable() -> list[str]:
    """What is wrong with each catalog that `listed` leaves out."""
    problems = []
    for name in names():
        try:
            manifest(name)
        except GarmrecError as error:
            problems.append(str(error))
    return problems


def uid_in(folder: Path) -> str | None:
    """A catalog's uid. It heads the manifest, so it is found even if the rest is cut off."""
    with suppress(FileNotFoundError), (folder / MANIFEST).open("rb") as file:
        if found := re.search(rb'"uid": *"(\w+)"', file.read(200)):
            return found[1].decode()
    return None


def name_of(uid: str) -> str:
    """The present name of the catalog that a run, profile or case belongs to."""
    for name in names():
        if uid_in(_folder(name)) == uid:
            return name
    raise GarmrecError("The catalog that this belongs to has been deleted.")


def by_uid(uid: str) -> Manifest:
    """The catalog that a run, profile or case belongs to."""
    return manifest(name_of(uid))


def editable(name: str) -> Manifest:
    """The catalog of that name, unless it is the built-in one."""
    _refuse_the_sample(name)
    return manifest(name)


def free_folder(name: str, *, replace: bool = False) -> Path:
    """Where a catalog of that name would go. Names differing only in case count as the same."""
    taken = {other.casefold(): other for other in names()}.get(
        workspace.checked_name(name).casefold()
    )
    if taken is None:
        return workspace.folder("catalogs") / name
    _refuse_the_sample(taken)
    if not replace:
        raise GarmrecError(
            f"A catalog named {taken!r} exists already. Choose another name, or replace it "
            "(--replace)."
        )
    return _folder(taken)


def rename(name: str, new_name: str) -> None:
    """Give a catalog another name. Its runs, profiles and cases follow."""
    with atomic.lock("catalogs"):
        source = editable(name).folder
        if new_name.casefold() == name.casefold() and new_name not in names():
            atomic.move(source, source.with_name(workspace.checked_name(new_name)))
        elif new_name != name:
            move_in(source, new_name)


def move_in(folder: Path, name: str) -> None:
    """Make a catalog's folder the catalog of that name. The caller holds the lock."""
    target = free_folder(name)
    if target.exists():  # left by an import that was killed before its manifest was written
        atomic.remove_folder(target)
    atomic.move(folder, target)


def _refuse_the_sample(name: str) -> None:
    if name == SAMPLE:
        raise GarmrecError("The built-in sample cannot be changed. Use another name.")


def _folder(name: str) -> Path:
    if name == SAMPLE:
        return workspace.builtin("assets", SAMPLE)
    return workspace.home() / "catalogs" / name
