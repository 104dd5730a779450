"""Public data sets. Getting one is a training run that first downloads and imports its catalog.

Until it is done, that run has an `Origin`. Each data set has at most one such run.
"""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from garmrec import workspace
from garmrec.errors import GarmrecError
from garmrec.progress import Progress
from garmrec.workspace import atomic, catalogs, formats, runs
from garmrec.workspace.catalogs import Manifest
from garmrec.workspace.runs import Origin, Run, State
lazy from garmrec.catalog import archives, downloads, sources, web
lazy from garmrec.catalog.importers.options import Choices
lazy from garmrec.jobs import catalogs as catalog_jobs


@dataclass(frozen=True)
class DataSet:
    """A data set that its publisher offers for download."""

    #: Also the name of its layout, and of its catalog unless the user gives another.
    name: str
    url: str
    #: Whose it is, how large, and how long it takes. The user reads this before anything starts.
    about: str


MANGO = DataSet(
    "mango",
    "https://mng-datathon-upc.s3.eu-west-1.amazonaws.com/datathon.zip",
    "Mango published these product photos and its stylists' outfits for its 2023 datathon. They "
    "are Mango's, and are not part of garmrec. The download is roughly 100 MB, and "
    "training on its 5,000 garments takes 10 to 25 minutes without a GPU.",
)
DATA_SETS = {MANGO.name: MANGO}


class Outcome(NamedTuple):
    """How far getting a data set has come, with the name of its catalog and the id of its run."""

    state: State
    catalog: str
    run: str


def named(name: str) -> DataSet:
    """The data set of that name."""
    if name.casefold() not in DATA_SETS:
        raise GarmrecError(f"There is no data set {name!r}. There is: {', '.join(DATA_SETS)}.")
    return DATA_SETS[name.casefold()]


def unfinished(data_set: str) -> Run | None:
    """The run that is getting the data set, or that stopped and is still worth resuming."""
    for run in runs.listed():
        if run.origin and run.origin.data_set == data_set:
            if run.live or not run.catalog:
                return run
            with suppress(GarmrecError):  # its catalog may have been deleted
                catalog = catalogs.by_uid(run.catalog)
                if runs.is_current(run, catalog) and not runs.current_models(catalog):
                    return run
    return None


def run_id(text: str) -> str:
    """The id that a user means, who may give a data set's name for the run that gets it."""
    if text.casefold() not in DATA_SETS:
        return text
    if run := unfinished(text.casefold()):
        return run.id
    raise GarmrecError(f"Nothing is getting {text}. To start: garmrec get {text}")


def catalog_name(run: Run) -> str:
    """What the run's catalog is called now, or will be called."""
    return run.origin.catalog if run.origin and not run.catalog else catalogs.name_of(run.catalog)


def existing(origin: Origin) -> Manifest | None:
    """The catalog, if it has been imported already. A name that cannot be used is refused."""
    if origin.catalog not in catalogs.names():
        catalogs.free_folder(origin.catalog)
        return None
    catalog = catalogs.editable(origin.catalog)
    if catalog.layout != origin.data_set:
        raise GarmrecError(
            f"The catalog {origin.catalog!r} holds other data. Rename it, or give this one another "
            "name (--name)."
        )
    return catalog


def imported_from(catalog: Manifest) -> str | None:
    """The source that a catalog was got from, if it was."""
    with suppress(OSError):
        return _source_file(catalog).read_text(encoding="utf-8", errors="surrogateescape")
    return None


def checked_source(source: str) -> str:
    """An address, or the absolute path of a copy."""
    if _is_address(source):
        return source
    if not source or not Path(source).expanduser().exists():
        raise GarmrecError(f"{source!r} is neither an http or https address nor a file or folder.")
    return str(Path(source).expanduser().absolute())


def fetch(origin: Origin, progress: Progress) -> Manifest:
    """Download and import what is not there yet, which is all that resuming takes."""
    if (catalog := existing(origin)) is None:
        if _is_address(origin.source):
            catalog = _download_and_import(origin, progress)
        else:
            catalog = _import(Path(origin.source), origin, progress)
    atomic.write_bytes(_source_file(catalog), origin.source.encode(errors="surrogateescape"))
    discard_download(origin.data_set)
    return catalog


def discard_download(data_set: str) -> None:
    shutil.rmtree(_folder(data_set) / "download", ignore_errors=True)


def _download_and_import(origin: Origin, progress: Progress) -> Manifest:
    folder = workspace.folder("getting", origin.data_set, "download")
    growing, whole = folder / "archive", folder / f"whole-{formats.digest(origin.source)}"
    ways_on = (
        "Try again to go on. If the link is dead, get a copy of the archive elsewhere and run: "
        f"garmrec get {origin.data_set} --from PATH"
    )
    if not whole.exists():
        room = archives.Room(archives.MAX_GIGABYTES, folder)
        try:
            with sources.writing():
                downloads.download(origin.source, growing, room, _as_step(progress, 1))
        except web.WebError as error:
            raise GarmrecError(f"The download failed. {error} {ways_on}") from error
        if not archives.is_archive(growing):
            growing.unlink()
            raise GarmrecError(f"The address does not give an archive. {ways_on}")
        atomic.move(growing, whole)
    try:
        return _import(whole, origin, progress)
    except archives.DamagedArchiveError as error:
        # Where a server states no size, a cut connection looks like the end of the file.
        whole.unlink()
        raise GarmrecError(f"The download is cut off or damaged. {ways_on}") from error
    except GarmrecError:
        atomic.move(whole, growing)  # the server may have a better file by then
        raise


def _import(source: Path, origin: Origin, progress: Progress) -> Manifest:
    with catalog_jobs.staged(source, Choices(origin.data_set), _as_step(progress, 2)) as contents:
        return catalog_jobs.store(contents, catalog_jobs.Target(origin.catalog))


def _as_step(progress: Progress, number: int) -> Progress:
    return lambda label, done, total: progress(f"{label} (step {number} of 3)", done, total)


def _is_address(source: str) -> bool:
    return source.casefold().startswith(("http://", "https://"))


def _source_file(catalog: Manifest) -> Path:
    """It is not in the run's record, which is packed and lent: an address may hold a secret."""
    return _folder(catalog.layout) / f"{catalog.uid}.source"


def _folder(data_set: str) -> Path:
    return workspace.home() / "getting" / data_set
