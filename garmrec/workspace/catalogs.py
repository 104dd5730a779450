"""The catalogs of a workspace, by name. Nothing here opens their tables."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from garmrec import workspace
from garmrec.errors import GarmrecError
from garmrec.workspace import SAMPLE, atomic, formats, migrations

MANIFEST = "catalog.json"
#: What to do about a damaged file of a catalog.
REMEDY = "Import the catalog again with --replace; its runs, profiles and cases stay."
_TO_SHOW = "show-with-"


type Action = Literal["replace", "add", "remove", "move"]


@dataclass(frozen=True)
class Step:
    """One change in a catalog's history."""

    action: Action
    when: float
    #: What it changed, in sentences.
    changes: list[str]
    #: The manifest's fields that it changed: as they were before it or, once undone, after it.
    other_side: dict[str, Any]
    #: The run that was on show on that side.
    run: str | None
    undone: bool = False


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
    #: The `site`, `columns` and `slots` that its imports were given, for the next one.
    remembered: dict[str, Any] = field(default_factory=dict)
    #: Its history, oldest first: the steps that are done, and then those that are undone.
    steps: list[Step] = field(default_factory=list)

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
    def to_undo(self) -> Step | None:
        return next((step for step in reversed(self.steps) if not step.undone), None)

    @property
    def to_redo(self) -> Step | None:
        return next((step for step in self.steps if step.undone), None)

    def other_states(self) -> list[tuple[Step, Manifest]]:
        """Each step with the state that it holds, going back from this one and then forward."""
        back = [step for step in reversed(self.steps) if not step.undone]
        forward = [step for step in self.steps if step.undone]
        found = []
        for way in (back, forward):
            state = self
            for step in way:
                state = replace(state, **step.other_side)
                found.append((step, state))
        return found

    def require_unchanged(self) -> None:
        """A second click, or a tab that is out of date, must not act on something else."""
        if not (self.folder / MANIFEST).exists() or Manifest.read(self.folder) != self:
            raise GarmrecError(f"The catalog {self.name!r} has changed meanwhile. Try again.")

    def reporting(self, report: dict[str, Any] | None = None, **further: Any) -> Manifest:
        """A copy for the caller of a change, whose `report` is on that change."""
        return replace(self, report={"changes": [], "lost": [], **(report or {}), **further})

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        try:
            content = formats.read(folder / MANIFEST)
            steps = [Step(**step) for step in content.pop("steps", ())]
            manifest = cls(folder=folder, steps=steps, **content)
            _finish_commit(manifest)
        except (formats.DamagedError, TypeError, KeyError) as error:
            raise formats.DamagedError(folder / MANIFEST, REMEDY) from error
        return manifest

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
        if uid_in(folder := _folder(name)) == uid:
            if any(folder.glob(f"{_TO_SHOW}*")):  # it must not overrule a run that is chosen now
                with suppress(GarmrecError):
                    Manifest.read(folder)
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


def commit(manifest: Manifest, staging: Path | None = None, *, show: str | None = None) -> Manifest:
    """Move new files in beside the old, switch the manifest, then drop what it no longer names.

    The caller holds the lock. The run to `show` goes on show with the switch, even after a kill.
    """
    manifest.folder.mkdir(exist_ok=True)
    for name in manifest.file_names:
        if staging and (staging / name).exists():
            atomic.flush(staging / name)
            (staging / name).replace(manifest.folder / name)
    _next_pointer(manifest).unlink(missing_ok=True)  # left by a commit that never came about
    if show:
        formats.write(_next_pointer(manifest), {"run": show})
    manifest.write()
    _finish_commit(manifest)
    remove_unnamed_files(manifest)
    return manifest


def remove_unnamed_files(manifest: Manifest) -> None:
    """Clear a catalog's folder of all that neither the manifest nor its history names."""
    states = [manifest, *(state for _, state in manifest.other_states())]
    named = {MANIFEST, *(name for state in states for name in state.file_names)}
    for path in manifest.folder.iterdir():
        if path.is_file() and path.name not in named:
            with suppress(PermissionError):  # open on Windows; the next commit removes it
                path.unlink()


def pointer(uid: str) -> Path:
    """The file that names a catalog's run on show."""
    return workspace.home() / "active" / f"{uid}.json"


def remembering(earlier: Manifest | None, choices: dict[str, Any]) -> dict[str, Any]:
    """What a catalog remembers of its imports, after one with these choices."""
    remembered = dict(earlier.remembered) if earlier else {}
    for name, value in choices.items():
        remembered[name] = remembered.get(name, {}) | value if isinstance(value, dict) else value
    return remembered


def summary(counts: dict[str, int]) -> str:
    """A catalog's size, to end a sentence with."""
    words = "{top:,} tops, {bottom:,} bottoms, {shoes:,} pairs of shoes and {outfits:,} outfits."
    return words.format(**counts)


def moment(when: float) -> str:
    """A step's time as people say it."""
    return time.strftime("%d %B at %H:%M", time.localtime(when)).lstrip("0")


def _next_pointer(manifest: Manifest) -> Path:
    """It is named after a state's table of items, and so counts only once that state is."""
    return manifest.folder / f"{_TO_SHOW}{Path(manifest.files['items']).stem}.json"


def _finish_commit(manifest: Manifest) -> None:
    """A rename happens once, so whoever first reads a committed manifest can do it."""
    if _next_pointer(manifest).exists():
        with suppress(FileNotFoundError):
            workspace.folder("active")
            atomic.move(_next_pointer(manifest), pointer(manifest.uid))


def _refuse_the_sample(name: str) -> None:
    if name == SAMPLE:
        raise GarmrecError("The built-in sample cannot be changed. Use another name.")


def _folder(name: str) -> Path:
    if name == SAMPLE:
        return workspace.builtin("assets", SAMPLE)
    return workspace.home() / "catalogs" / name
