"""Work on whole catalogs that involves their runs: importing, and borrowing a model."""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from garmrec import workspace
from garmrec.catalog import builder, editing, importers, replacing, sources
from garmrec.catalog.builder import Contents
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.importers.options import Choices, Findings, Options, Source
from garmrec.catalog.importers.products import roles
from garmrec.catalog.links import is_web_address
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


def _check(choices: Choices) -> None:
    """Refuse at once what would be refused after a download."""
    roles.checked(choices.columns)
    if not choices.max_gigabytes > 0:
        raise GarmrecError("The size limit (--max-gb) must be above 0.")
    if choices.site and not is_web_address(choices.site):
        raise GarmrecError(f"The shop's address begins with https://, unlike {choices.site!r}.")


@contextmanager
def staged(place: str | Path, choices: Choices, progress: Progress = silent) -> Iterator[Contents]:
    """A folder, file or URL, read and checked to the last photo. No catalog is touched."""
    _check(choices)
    with ExitStack() as held:
        limit = choices.max_gigabytes
        with sources.opened(place, max_gigabytes=limit, progress=progress) as source:
            contents = held.enter_context(read(source, choices, Findings(), progress))
        yield contents


@contextmanager
def read(
    source: Source, choices: Choices, findings: Findings, progress: Progress = silent
) -> Iterator[Contents]:
    """As `staged`, for a source that stays open, so that it can be read again in another way."""
    _check(choices)
    with sources.writing(), atomic.scratch() as staging:
        with atomic.scratch() as scratch:
            options = Options(
                **vars(choices),
                source=source,
                scratch=scratch,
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
    counts, report = contents.counts, contents.report.to_json()
    if target.add:
        catalog = Catalog.open(target.name)
        added = editing.addition(catalog, contents)
        counts = catalog.manifest.counts | builder.item_counts(added.items)
        report = added.report
    elif target.overwrites():
        report["changes"] = replacing.consequences(contents, target.name)
    folder = workspace.home() / "catalogs" / target.name
    return Manifest(folder, "", contents.layout, "", counts, {}, [], report=report)


def store(contents: Contents, target: Target) -> Manifest:
    """Store what was read. A new wardrobe without outfits borrows a model."""
    manifest = _store(contents, target)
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


def _store(contents: Contents, target: Target) -> Manifest:
    target.check()
    with sources.writing():
        if target.add:
            return editing.add_items(target.name, contents)
        if target.overwrites():
            manifest = _overwrite(contents, target.folder().name)
        else:
            manifest = builder.create(contents, target.name)
        if target.borrow or (not manifest.counts["outfits"] and runs.active_id(manifest) is None):
            borrow_model(manifest.name, target.borrow or lenders()[0])
    return manifest


def borrow_model(name: str, lender: str) -> runs.Run:
    """Show a catalog with a copy of another's active model."""
    manifest, lent = catalogs.editable(name), _lent(lender)
    label = f"Borrowed from {lender}" + " (learned from drawings)" * catalogs.manifest(lender).drawn
    copy = replace(
        lent, id=workspace.new_id(), name=label, catalog=manifest.uid, base="", created=time.time()
    )
    copy.folder.mkdir(parents=True)
    for file in ("model.json", "weights.safetensors"):
        shutil.copyfile(lent.folder / file, copy.folder / file)
        atomic.flush(copy.folder / file)
    runs.activate(runs.save(copy).id)
    return copy


def _overwrite(contents: Contents, name: str) -> Manifest:
    changes, active = replacing.consequences(contents, name), None
    with suppress(formats.DamagedError):
        active = runs.active_id(catalogs.manifest(name))
    manifest = replacing.replace_data(contents, name, active_run=active)
    return replace(manifest, report=manifest.report | {"changes": changes})


def _lent(lender: str) -> runs.Run:
    manifest = catalogs.manifest(lender)
    if not manifest.has_photos:
        raise GarmrecError(
            f"The catalog {lender!r} has no photos, so its model cannot be borrowed."
        )
    return runs.with_model(manifest)


def _guess_slot(data: bytes) -> Slot | None:
    return looks.slot_of(decode.decode(data))
