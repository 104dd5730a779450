"""Bring a pack into this workspace. What is here already is never changed.

Everything is made ready in a scratch folder, and then moved into place. A new catalog's runs,
profiles and flags go first, where nothing lists them until the catalog follows.
"""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from garmrec import workspace
from garmrec.catalog import identity
from garmrec.catalog.archives import MAX_GIGABYTES
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.jobs.packs import archive, contents, folder_backbones
from garmrec.jobs.packs.archive import Label
from garmrec.jobs.packs.contents import Contents
from garmrec.model import stored_model
from garmrec.progress import Progress, silent
from garmrec.query import Profile, Query
from garmrec.workspace import SAMPLE, atomic, catalogs, formats, runs
from garmrec.workspace.cases import Case
from garmrec.workspace.catalogs import MANIFEST, Manifest
from garmrec.workspace.runs import Run

_SHELVES = ("profiles", "cases", "flags")


@dataclass(frozen=True)
class Unpacked:
    """What a pack brought."""

    #: The name of the catalog that it made or joined.
    catalog: str
    is_new_catalog: bool
    #: The ids that the pack's runs have here, whether or not they were here before.
    runs: list[str]
    #: How many runs, profiles, cases and flags were added, and how many were here already.
    added: dict[str, int]
    already_here: int
    #: The id of the run that the catalog is now shown with.
    on_show: str | None
    #: The id here of the run that was on show where it was packed, or of a lone run that can be.
    packed_on_show: str | None

    def described(self) -> str:
        """The same in sentences."""
        listed = archive.counted(self.added)
        if self.is_new_catalog:
            return f"Made the catalog {self.catalog}{f' with {listed}' if listed else ''}."
        if not listed:
            return f"The catalog {self.catalog} has all of this already. Nothing was changed."
        kept = " What it had already was left as it is." * bool(self.already_here)
        return f"Added {listed} to the catalog {self.catalog}.{kept}"


def unpack(
    file: Path,
    *,
    name: str | None = None,
    max_gigabytes: float = MAX_GIGABYTES,
    progress: Progress = silent,
) -> Unpacked:
    """Check a pack, and add what this workspace lacks of it."""
    if name is not None:
        workspace.checked_name(name)
    if not max_gigabytes > 0:
        raise GarmrecError("The size limit (--max-gb) must be above 0.")
    with archive.opened(file, max_gigabytes, progress) as (label, folder):
        packed = contents.read(label, folder)
        with atomic.lock("records"), atomic.lock("catalogs"):
            target, is_new = _target(packed, name)
            arrival = _Arrival(packed, target, is_new)
            arrival.prepare()
            arrival.move_in()
    return arrival.result()


def _target(packed: Contents, name: str | None) -> tuple[Manifest, bool]:
    """The catalog to unpack into, and whether it has yet to be made."""
    label = packed.label
    if packed.catalog is None:
        return _catalog_for_run(label, packed.runs[0], name), False
    if existing := _catalog_with(label, packed.catalog, name):
        return existing, False
    folder = catalogs.free_folder(name or label.name)
    return replace(packed.catalog.manifest, folder=folder, uid=_free_uid(label.uid)), True


def _catalog_with(label: Label, packed: Catalog, name: str | None) -> Manifest | None:
    """The catalog that has all of the packed one already. With None, the name is free.

    Without a name, the packed catalog is also found if it has been renamed here.
    """

    def has_it_all(manifest: Manifest) -> bool:
        own = Catalog(manifest)
        has_garments = identity.garments(packed.items).isin(identity.garments(own.items)).all()
        return identity.data_key(own) == label.data and bool(has_garments)

    if name is None:
        for manifest in catalogs.listed():
            if manifest.uid == label.uid and has_it_all(manifest):
                return manifest
    wanted = workspace.checked_name(label.name if name is None else name).casefold()
    taken = next((other for other in catalogs.names() if other.casefold() == wanted), None)
    if taken is None:
        return None
    if not has_it_all(manifest := catalogs.manifest(taken)):
        raise GarmrecError(
            f"A catalog named {taken!r} exists already, with other data, and unpacking overwrites "
            "nothing. Give the pack's catalog another name (--name)."
        )
    return manifest


def _catalog_for_run(label: Label, run: Run, name: str | None) -> Manifest:
    """The catalog with the data that the run was made on, or was shown with when it was packed."""

    def has_its_data(manifest: Manifest) -> bool:
        if manifest.counts["outfits"] and manifest.fingerprint == run.fingerprint:
            return True
        return identity.data_key(Catalog(manifest)) == label.data

    if name is not None:
        if not has_its_data(manifest := catalogs.manifest(name)):
            raise GarmrecError(
                f"The catalog {name!r} holds other data than {label.name!r}, which this run "
                "belongs to. Import the same data, or pack the whole catalog."
            )
        return manifest
    fitting = []
    for manifest in catalogs.listed():
        with suppress(GarmrecError):  # a damaged catalog hides no other
            if has_its_data(manifest):
                fitting.append(manifest)
    if not fitting:
        raise GarmrecError(
            f"This pack holds a run alone, and no catalog here has the data of {label.name!r}. "
            "Import the same data first, or pack the whole catalog."
        )
    same_uid = [manifest for manifest in fitting if manifest.uid == label.uid]
    same_name = [manifest for manifest in fitting if manifest.name == label.name]
    best = same_uid or same_name or fitting
    if len(best) > 1:
        names = ", ".join(manifest.name for manifest in best)
        raise GarmrecError(f"Several catalogs have this run's data: {names}. Name one (--name).")
    return best[0]


def _free_uid(uid: str) -> str:
    """The packed catalog's own, unless a catalog here has it, even one that is deleted."""
    home = workspace.home()
    manifests = chain(home.glob(f"catalogs/*/{MANIFEST}"), home.glob(f"deleted/*/*/{MANIFEST}"))
    taken = {SAMPLE, *(catalogs.uid_in(path.parent) for path in manifests)}
    others = (formats.digest(uid, number)[:8] for number in count())
    return next(one for one in chain([uid], others) if one not in taken)


@dataclass
class _Arrival:
    """A pack on its way into one catalog. Its user holds the locks on records and catalogs."""

    packed: Contents
    target: Manifest
    is_new: bool
    #: The id that each of the pack's runs and profiles has here.
    ids: dict[str, str] = field(default_factory=dict)
    #: By the workspace's folder, what is to be moved there: from where, and under which name.
    moves: dict[str, list[tuple[Path, str]]] = field(default_factory=dict)
    already_here: int = 0

    def prepare(self) -> None:
        """Rewrite the pack's records for this workspace. Only the scratch folder is written to."""
        packed, uid = self.packed, self.target.uid
        self.ids = {run.id: self._id_here(run.id, _run_record) for run in packed.runs}
        for profile in packed.profiles:
            self.ids[profile.id] = self._id_here(profile.id, _document("profiles"))
            self._prepare_document(
                "profiles", replace(profile, id=self.ids[profile.id], catalog=uid)
            )
        for run in packed.runs:
            self._prepare_run(run)
        for case in packed.cases:
            self._prepare_document("cases", self._case_here(case))
        for flag in packed.flags:
            run_id, query = self._renamed(flag.run), self._query_here(flag.query)
            self._prepare_document("flags", replace(flag, catalog=uid, run=run_id, query=query))
        for folder in packed.folder.glob(f"{archive.BACKBONES}/*"):
            if not (workspace.home() / archive.BACKBONES / folder.name).exists():
                self._plan(archive.BACKBONES, folder, folder.name)
        if self.is_new:
            replace(self.target, folder=packed.folder / archive.CATALOG).write()
            self._plan("catalogs", packed.folder / archive.CATALOG, self.target.name)
        if to_show := self._run_to_show():
            formats.write(packed.folder / "on_show.json", {"run": to_show})

    def move_in(self) -> None:
        """Move everything into place, or after a failure back out."""
        with ExitStack() as undo:
            for kind in (archive.BACKBONES, "runs", "profiles", "flags"):
                self._move_all(kind, undo)
            if self.is_new:
                self._put_on_show()
                undo.callback(catalogs.pointer(self.target.uid).unlink, missing_ok=True)
                self._move_all("catalogs", undo)
            self._move_all("cases", undo)  # these are listed even without their catalog
            if not self.is_new:
                self._put_on_show()
            undo.pop_all()

    def result(self) -> Unpacked:
        return Unpacked(
            catalog=self.target.name,
            is_new_catalog=self.is_new,
            runs=[self.ids[run.id] for run in self.packed.runs],
            added={kind: len(self.moves.get(kind, ())) for kind in ("runs", *_SHELVES)},
            already_here=self.already_here,
            on_show=runs.active_id(self.target),
            packed_on_show=self.ids.get(self.packed.label.on_show),
        )

    def _id_here(self, packed_id: str, record_of: Callable[[str], Path]) -> str:
        """An id is kept unless another catalog has it. Its stand-in is the same every time."""
        is_shipped = packed_id.startswith(SAMPLE)
        stem = "shipped" if is_shipped else packed_id.rpartition("-")[0][:40] or "moved"
        stand_in = f"{stem}-{formats.digest(packed_id, self.target.uid)[:8]}"
        for candidate in (packed_id, stand_in):
            if _catalog_of(record_of(candidate)) == self.target.uid:
                return candidate
        return stand_in if is_shipped or record_of(packed_id).exists() else packed_id

    def _renamed(self, packed_id: str) -> str:
        return self.ids.get(packed_id, packed_id)

    def _profile_here(self, profile: str | Profile) -> str | Profile:
        if isinstance(profile, Profile):
            return replace(profile, id=self._renamed(profile.id), catalog=self.target.uid)
        return self._renamed(profile)

    def _query_here(self, query: Query | None) -> Query | None:
        return query and replace(query, profile=self._profile_here(query.profile))

    def _case_here(self, case: Case) -> Case:
        return replace(
            case,
            id=self._id_here(case.id, _document("cases")),
            catalog=self.target.uid,
            run=self._renamed(case.run),
            against=self._renamed(case.against),
            query=self._query_here(case.query),
            beside=case.beside and self._profile_here(case.beside),
        )

    def _prepare_document(self, shelf: str, document: Any) -> None:
        if _document(shelf)(document.id).exists():
            self.already_here += 1
            return
        ready = self.packed.folder / "ready" / shelf / f"{document.id}.json"
        formats.write(ready, formats.as_json(document))
        self._plan(shelf, ready, ready.name)

    def _prepare_run(self, run: Run) -> None:
        run_id, folder = self.ids[run.id], self.packed.folder_of(run)
        if _run_record(run_id).exists():
            self.already_here += 1
            return
        here = replace(
            run,
            id=run_id,
            catalog=self.target.uid,
            base=self._renamed(run.base),
            reranked_from=self._renamed(run.reranked_from),
            fingerprint=self._fingerprint_here(run),
        )
        if "backbone" in run.settings:
            backbone = folder_backbones.in_workspace(str(run.settings["backbone"]))
            here = replace(here, settings=run.settings | {"backbone": backbone})
            if run.has_model and backbone != run.settings["backbone"]:
                stored_model.relabel(folder, backbone=backbone)
        if run.has_model and here.fingerprint != run.fingerprint:
            stored_model.relabel(folder, fingerprint=here.fingerprint)
        formats.write(folder / "run.json", asdict(here))
        self._plan("runs", folder, run_id)

    def _fingerprint_here(self, run: Run) -> str:
        """The same data may have another fingerprint here. A current run stays current."""
        was_current = run.fingerprint == self.packed.label.fingerprint
        return self.target.fingerprint if was_current else run.fingerprint

    def _run_to_show(self) -> str | None:
        """As after a training, the first model of a catalog's present data goes on show."""
        on_show = self.packed.label.on_show
        run = next((run for run in self.packed.runs if run.id == on_show and run.answers), None)
        if run is None:
            return None
        if self.is_new or runs.active_id(self.target) is None:
            return self.ids[run.id]
        is_current_model = run.has_model and self._fingerprint_here(run) == self.target.fingerprint
        own = runs.listed(self.target)
        has_one = any(other.has_model and runs.is_current(other, self.target) for other in own)
        return self.ids[run.id] if is_current_model and not has_one else None

    def _put_on_show(self) -> None:
        if (ready := self.packed.folder / "on_show.json").exists():
            workspace.folder("active")
            atomic.move(ready, catalogs.pointer(self.target.uid))

    def _plan(self, kind: str, ready: Path, name: str) -> None:
        self.moves.setdefault(kind, []).append((ready, name))

    def _move_all(self, kind: str, undo: ExitStack) -> None:
        for ready, name in self.moves.get(kind, ()):
            place = workspace.folder(kind) / name
            if place.is_dir():  # it has no record, and is what a killed start or import left
                atomic.remove_folder(place)
            atomic.move(ready, place)
            undo.callback(atomic.move, place, ready)


def _run_record(run_id: str) -> Path:
    return runs.folder_of(run_id) / "run.json"


def _document(shelf: str) -> Callable[[str], Path]:
    return lambda key: workspace.home() / shelf / f"{key}.json"


def _catalog_of(record: Path) -> str | None:
    """The uid of the catalog that a stored run, profile or case belongs to."""
    try:
        return formats.read(record).get("catalog")
    except FileNotFoundError, GarmrecError:
        return None
