"""Get a public data set: download it, import it and train on it, as one job.

This module starts, follows and cancels the job, and loads no torch. `get_worker` does the work.
"""

import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import psutil

from garmrec import workspace
from garmrec.errors import GarmrecError
from garmrec.jobs import control, processes
from garmrec.progress import Progress, silent
from garmrec.workspace import atomic, catalogs, formats, runs
from garmrec.workspace.runs import State
lazy from garmrec import presets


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
    "training on its 5,000 garments takes about 10 minutes without a GPU.",
)
DATA_SETS = {MANGO.name: MANGO}


@dataclass(frozen=True)
class Job:
    """What was asked for, and how far it has come."""

    data_set: str
    catalog: str
    #: The address of the archive, or the path of a copy.
    source: str
    preset: str = "default"
    changes: dict[str, Any] = field(default_factory=dict)
    device: str = "auto"
    state: State = "running"
    #: The last report of its progress.
    step: str = "Starting"
    done: float = 0
    total: float = 1
    error: str = ""
    downloaded: bool = False
    #: The training, once it has started.
    run: str = ""
    pid: int | None = None
    process_birth: float | None = None

    @property
    def live(self) -> bool:
        return self.state == "running"

    @property
    def folder(self) -> Path:
        return _folder(self.data_set)

    @property
    def download(self) -> Path:
        return self.folder / "download" / "archive"

    def process(self) -> psutil.Process | None:
        """The job's own process, if it still lives."""
        return runs.living(self.pid, self.process_birth)


def data_set(name: str) -> DataSet:
    """The data set of that name."""
    if name.casefold() not in DATA_SETS:
        raise GarmrecError(f"There is no data set {name!r}. There is: {', '.join(DATA_SETS)}.")
    return DATA_SETS[name.casefold()]


def request(
    name: str,
    *,
    source: str | Path | None = None,
    catalog: str | None = None,
    preset: str | None = None,
    changes: dict[str, Any] | None = None,
    device: str | None = None,
) -> Job:
    """A checked job. What is not given is as an unfinished job had it, or else the default."""
    wanted = data_set(name)
    earlier = status(wanted.name)
    if earlier is None or earlier.state == "done":
        earlier = Job(wanted.name, wanted.name, wanted.url)
    job = replace(
        earlier,
        catalog=catalog or earlier.catalog,
        source=earlier.source if source is None else _checked_source(str(source)),
        preset=preset or earlier.preset,
        changes=changes or earlier.changes,
        device=device or earlier.device,
    )
    presets.preset(job.preset).changed(job.changes)
    if job.catalog not in catalogs.names():
        catalogs.free_folder(job.catalog)
    elif catalogs.editable(job.catalog).layout != wanted.name:
        raise GarmrecError(
            f"The catalog {job.catalog!r} holds other data. Rename it, or give this one another "
            "name (--name)."
        )
    if _training(job) != _training(earlier):
        job = replace(job, run="")
    return job


def start(job: Job) -> Job:
    """Start or resume the job in a process of its own. If it is running, it is left to go on."""
    with atomic.lock("records"):
        earlier = status(job.data_set)
        if earlier and earlier.live:
            return earlier
        if job.download.parent.exists() and (not earlier or earlier.source != job.source):
            atomic.remove_folder(job.download.parent)
        workspace.folder("getting", job.data_set, "download")
        # The worker waits for the records lock, so it finds its record written.
        pid = processes.spawn("garmrec.jobs.get_worker", job.data_set, job.folder / "log.txt")
        job = replace(job, state="running", step="Starting", done=0, total=1, error="")
        return _save(replace(job, pid=pid, process_birth=runs.birth(psutil.Process(pid))))


def status(name: str) -> Job | None:
    """The last job for a data set, if any. One whose process has vanished reads as failed."""
    job = _read(name)
    if job and job.live and job.process() is None:
        job = _read(name)  # it may have finished between the two looks
        if job and job.live and job.process() is None:
            job = replace(job, state="failed", error="The job's process ended without a word.")
    if job and job.state in ("failed", "cancelled") and is_trained(job.catalog):
        return replace(job, state="done", error="")  # as when the Train page has finished it
    return job


def is_trained(catalog: str) -> bool:
    """Whether there is a catalog of that name, with a model of its own data."""
    with suppress(GarmrecError):
        manifest = catalogs.manifest(catalog)
        return any(
            run.has_model and runs.is_current(run, manifest) for run in runs.listed(manifest)
        )
    return False


def cancel(name: str) -> Job:
    """End the job and its training. What it has downloaded and learned is kept."""
    with atomic.lock("records"):
        job = status(name)
        if job is None or not job.live:
            raise GarmrecError(f"Nothing is getting {name}, so there is nothing to cancel.")
        with suppress(GarmrecError):
            control.cancel(job.run)
        if process := job.process():
            processes.kill_family(process)
        return _save(replace(job, state="cancelled", pid=None))


def wait(name: str, progress: Progress = silent) -> Job:
    """Follow the job to its end, and raise its error if it did not finish."""
    while (job := status(name)) and job.live:
        progress(job.step, job.done, job.total)
        time.sleep(0.2)
    if job is None or job.state != "done":
        raise GarmrecError(job.error if job and job.error else f"Getting {name} was cancelled.")
    return job


def update(name: str, **changes: Any) -> Job:
    """Change some fields of the record, safely beside other writers."""
    with atomic.lock("records"):
        job = _read(name)
        if job is None:
            raise GarmrecError(f"The record of getting {name} is gone.")
        return _save(replace(job, **changes))


def is_address(source: str) -> bool:
    """Whether a source has to be downloaded."""
    return source.casefold().startswith(("http://", "https://"))


def _checked_source(source: str) -> str:
    if is_address(source):
        return source
    if not source or not Path(source).expanduser().exists():
        raise GarmrecError(f"{source!r} is neither an http or https address nor a file or folder.")
    return str(Path(source).expanduser().absolute())


def _training(job: Job) -> tuple:
    return job.catalog, job.preset, job.changes, job.device


def _folder(name: str) -> Path:
    return workspace.home() / "getting" / name


def _read(name: str) -> Job | None:
    """A damaged record is as good as none, because the job goes by what the workspace has."""
    with suppress(FileNotFoundError, formats.DamagedError, TypeError):
        return Job(**formats.read(_folder(name) / "job.json"))
    return None


def _save(job: Job) -> Job:
    formats.write(job.folder / "job.json", asdict(job))
    return job
