"""Work on whole catalogs that involves their runs: importing, and borrowing a model."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from garmrec import workspace
from garmrec.catalog import builder, editing, importers, sources
from garmrec.catalog.builder import Contents
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.importers.options import Choices, Findings, Options, Source
from garmrec.catalog.importers.products import roles
from garmrec.catalog.links import is_web_address
from garmrec.catalog.replacement import Replacement
from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.slots import Slot
from garmrec.workspace import atomic, catalogs, formats, runs
from garmrec.workspace.catalogs import Manifest
lazy from garmrec.vision import decode, looks


@dataclass(frozen=True)
class Target:
    """Where an import goes."""

    name: str
    replace: bool = False
    add: bool = False
    #: The catalog whose model it is to be shown with.
    borrow: str | None = None

    def check(self) -> None:
        """Refuse at once what would be refused after the reading."""
        if self.add and (self.replace or self.borrow):
            raise GarmrecError("Adding to a catalog goes with neither replacing nor borrowing.")
        catalogs.editable(self.name) if self.add else self.folder()
        if self.borrow:
            _lent(self.borrow)

    def folder(self) -> Path:
        return catalogs.free_folder(self.name, replace=self.replace)

    def overwrites(self) -> bool:
        return self.replace and self.folder().name in catalogs.names()

    def remembered(self) -> Choices:
        """How the catalog that is added to or replaced was read, if there is one."""
        if self.add or self.overwrites():
            with suppress(formats.DamagedError):
                name = self.name if self.add else self.folder().name
                manifest = catalogs.manifest(name)
                return Choices(format=manifest.layout, **manifest.remembered)
        return Choices()


def _check(choices: Choices) -> None:
    """Refuse at once what would be refused after a download."""
    roles.checked(choices.columns)
    if not choices.max_gigabytes > 0:
        raise GarmrecError("The size limit (--max-gb) must be above 0.")
    if choices.site and not is_web_address(choices.site):
        raise GarmrecError(f"The shop's address begins with https://, unlike {choices.site!r}.")


@contextmanager
def staged(
    place: str | Path,
    choices: Choices,
    progress: Progress = silent,
    remembered: Choices | None = None,
) -> Iterator[Contents]:
    """A folder, file or URL, read and checked to the last photo. No catalog is touched."""
    _check(choices)
    with ExitStack() as held:
        limit = choices.max_gigabytes
        with sources.opened(place, max_gigabytes=limit, progress=progress) as source:
            contents = held.enter_context(read(source, choices, Findings(), progress, remembered))
        yield contents


@contextmanager
def read(
    source: Source,
    choices: Choices,
    findings: Findings,
    progress: Progress = silent,
    remembered: Choices | None = None,
) -> Iterator[Contents]:
    """As `staged`, for a source that stays open, so that it can be read again in another way."""
    _check(choices)
    with sources.writing(), atomic.scratch() as staging:
        with atomic.scratch() as scratch:
            options = Options(
                **vars(choices),
                source=source,
                scratch=scratch,
                remembered=remembered or Choices(),
                findings=findings,
                progress=progress,
                guess_slot=_guess_slot,
            )
            layout, draft = importers.read(options, choices.format)
            contents = builder.assemble(draft, staging, layout=layout, progress=progress)
        del draft  # far larger than the tables that were made of it
        yield contents


def foresee(contents: Contents, target: Target) -> Manifest:
    """The counts and the report that `store` would give, or its refusal. Nothing is stored."""
    target.check()
    if target.add:
        return editing.addition(Catalog.open(target.name), contents).foreseen()
    replacement = Replacement(contents, target.folder()) if target.overwrites() else None
    return _reporting(_outline(contents, target), contents, replacement)


def store(contents: Contents, target: Target, agreed: Sequence[str] = ()) -> Manifest:
    """Store what was read. A new wardrobe without outfits borrows a model.

    `agreed` is what the user was told would be lost for good. Anything more raises `LossError`.
    """
    with sources.writing(), atomic.lock("catalogs"):
        target.check()
        if target.add:
            manifest = editing.addition(Catalog.open(target.name), contents).commit(agreed)
        else:
            manifest = _create_or_replace(contents, target, agreed)
    contents.pack.unlink(missing_ok=True)  # it is left if the catalog had its photos already
    for path in contents.fetched:  # a later import is to see the photos as they are then
        path.unlink(missing_ok=True)
    return manifest


def lenders() -> list[str]:
    """The catalogs whose model can be borrowed, the default first.

    That is the newest model that was trained on a catalog's own photos, or else the sample's.
    """

    def place(name: str) -> int:
        manifest = catalogs.manifest(name)
        if manifest.drawn:
            return 1
        return 0 if runs.is_current(runs.with_model(manifest), manifest) else 2

    return sorted(runs.on_show(lenders=True), key=place)


def borrow_model(name: str, lender: str) -> runs.Run:
    """Show a catalog with a copy of another's active model."""
    with atomic.room("changed"):
        copy = _copy_of_model(lender, catalogs.editable(name))
        runs.activate(copy.id)
    return copy


def _create_or_replace(contents: Contents, target: Target, agreed: Sequence[str]) -> Manifest:
    """A borrowed model is stored first, so that it goes on show in one step with the data."""
    contents.require_pack()
    outline, lender = _outline(contents, target), target.borrow
    replacement = Replacement(contents, outline.folder) if target.overwrites() else None
    if not (lender or contents.counts["outfits"] or runs.active_id(outline)):
        lender = lenders()[0]
    borrowed = _copy_of_model(lender, outline) if lender else None
    show = borrowed.id if borrowed else None
    try:
        if replacement:
            return _reporting(replacement.commit(agreed, show), contents, replacement)
        return builder.create(contents, target.name, show)
    except GarmrecError, OSError:
        if borrowed:
            atomic.remove_folder(borrowed.folder)
        raise


def _outline(contents: Contents, target: Target) -> Manifest:
    """The manifest to come, as far as it is known before any table is written."""
    folder = target.folder()
    uid = catalogs.uid_in(folder) or contents.token
    return Manifest(folder, uid, contents.layout, "", contents.counts, {}, [])


def _reporting(manifest: Manifest, contents: Contents, replacement: Replacement | None) -> Manifest:
    report = contents.report.to_json()
    if replacement is None:
        return replace(manifest, report=report)
    return manifest.reporting(
        report, action="replace", changes=replacement.changes, lost=replacement.lost
    )


def _copy_of_model(lender: str, borrower: Manifest) -> runs.Run:
    lent = _lent(lender)
    label = f"Borrowed from {lender}" + " (learned from drawings)" * catalogs.manifest(lender).drawn
    copy = replace(
        lent, id=workspace.new_id(), name=label, catalog=borrower.uid, base="", created=time.time()
    )
    with atomic.scratch() as scratch:
        (folder := scratch / copy.id).mkdir()
        for file in ("model.json", "weights.safetensors"):
            shutil.copyfile(lent.folder / file, folder / file)
            atomic.flush(folder / file)
        atomic.move(folder, workspace.folder("runs") / copy.id)
    return runs.save(copy)


def _lent(lender: str) -> runs.Run:
    manifest = catalogs.manifest(lender)
    if not manifest.has_photos:
        raise GarmrecError(
            f"The catalog {lender!r} has no photos, so its model cannot be borrowed."
        )
    return runs.with_model(manifest)


def _guess_slot(data: bytes) -> Slot | None:
    return looks.slot_of(decode.decode(data))
