"""Run records, and which run each catalog is shown with."""

import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import psutil

from garmrec import workspace
from garmrec.errors import GarmrecError, NotTrainedError
from garmrec.workspace import SAMPLE, atomic, catalogs, formats
from garmrec.workspace.catalogs import Manifest
from garmrec.workspace.slurm_jobs import SlurmJob

type State = Literal["queued", "running", "done", "failed", "cancelled"]
MAX_NAME = 80
KILLED = (
    "The process ended without a word. It was killed, perhaps by the system for lack of memory. "
    "Resume the run, or lower the batch size."
)


@dataclass(frozen=True)
class Origin:
    """The public data set that a run downloads and imports before it trains."""

    data_set: str
    #: The address of the archive, or the path of a copy.
    source: str
    #: The name that the catalog is imported under.
    catalog: str


@dataclass(frozen=True)
class Run:
    """A training that leaves a model, a sweep that leaves a table, or outside predictions."""

    id: str
    name: str
    #: Its catalog's uid; empty until a run with an `origin` has imported it.
    catalog: str
    preset: str
    settings: dict[str, Any]
    device: str
    #: Why `auto` took the CPU on a machine that has a GPU.
    device_note: str = ""
    #: How many processes work on it. On the device `cuda`, each has a GPU of its own.
    processes: int = 1
    slurm: SlurmJob | None = None
    origin: Origin | None = None
    #: The sweep's name, or empty for a training.
    sweep: str = ""
    split: str = "valid"
    seeds: int = 1
    #: Which models are trained; the others are taken over from the run `base`.
    models: list[str] = field(default_factory=list)
    base: str = ""
    activate: bool = False
    #: The fingerprint of the data that the run was made on.
    fingerprint: str = ""
    #: The run whose model this one keeps under other ranking settings.
    reranked_from: str = ""
    #: For outside predictions: how many were kept, and what was left out and why.
    predictions: dict[str, Any] | None = None
    state: State = "queued"
    stage: str = ""
    #: Out of `total`. That is 1, but for a download of unknown size, whose progress is bytes.
    progress: float = 0.0
    total: float = 1.0
    seconds_left: float | None = None
    seconds: float = 0.0
    error: str = ""
    created: float = field(default_factory=time.time)
    queued: float = field(default_factory=time.time)
    pid: int | None = None
    #: With `pid`, this tells the run's process from a later one that got the same id.
    process_birth: float | None = None

    @property
    def shipped(self) -> bool:
        return self.id.startswith(SAMPLE)

    @property
    def folder(self) -> Path:
        return folder_of(self.id)

    @property
    def live(self) -> bool:
        return self.state in ("queued", "running")

    @property
    def type(self) -> Literal["training", "sweep", "predictions"]:
        if self.sweep:
            return "sweep"
        return "training" if self.predictions is None else "predictions"

    @property
    def has_own_name(self) -> bool:
        """Whether someone named it. Otherwise it is called after its preset or its experiment."""
        return not self.sweep and self.name != self.preset

    @property
    def answers(self) -> bool:
        """Whether it can be shown and scored."""
        return self.state == "done" and not self.sweep

    @property
    def has_model(self) -> bool:
        return self.answers and self.type == "training"

    @property
    def where(self) -> str:
        """Its devices in a few words."""
        devices = self.device if self.processes == 1 else f"{self.processes} CPU processes"
        if self.device == "cuda":
            devices = gpus_in_words(self.processes)
        return f"Slurm, {devices}" if self.slurm else devices

    @property
    def activity(self) -> str:
        """What a live run does or waits for, as the label of its progress."""
        if not self.catalog:
            return self.stage or "Starting"
        if self.state == "queued":
            return self.slurm.waiting if self.slurm else f"Waiting for {self.where}"
        return "Training (step 3 of 3)" if self.origin else self.name

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def worker_lock(self) -> Path:
        """Its process holds this, which tells other machines that share the workspace."""
        return self.folder / "worker.lock"

    def process(self) -> psutil.Process | None:
        """The run's own process, if it still lives and is on this machine."""
        return living(self.pid, self.process_birth)


def gpus_in_words(count: int) -> str:
    return "1 GPU" if count == 1 else f"{count} GPUs"


def living(pid: int | None, born: float | None) -> psutil.Process | None:
    """The process with this id and `birth`, if it still lives."""
    if pid is not None and born is not None:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if abs(birth(process) - born) < 0.5 and process.status() != psutil.STATUS_ZOMBIE:
                return process
    return None


def birth(process: psutil.Process) -> float:
    """When a process started, as a number that stays the same if the clock is set.

    Linux counts from boot, which the clock moves. On macOS the system's value stays, but psutil
    shifts it by each step of the clock since the asking process started.
    """
    if psutil.MACOS:
        return float(process._proc.create_time(monotonic=True))
    return float(process.create_time() - (psutil.boot_time() if psutil.LINUX else 0))


def folder_of(run_id: str) -> Path:
    """Where the run with this id is stored, or would be."""
    if run_id.startswith(SAMPLE):
        return workspace.builtin("checkpoints", run_id)
    return workspace.home() / "runs" / run_id


def get(run_id: str) -> Run:
    """A run's record, with the state that its process or its Slurm job really has."""
    stored = as_stored(run_id)
    run = _checked(stored)
    if stored.live and not run.live:  # it may have finished between the two looks
        return _checked(as_stored(run_id))
    return run


def as_stored(run_id: str) -> Run:
    """A run's record as it was last written."""
    if workspace.is_name(run_id):
        path = folder_of(run_id) / "run.json"
        try:
            with suppress(FileNotFoundError):
                fields = formats.read(path)
                for name, record in (("slurm", SlurmJob), ("origin", Origin)):
                    fields[name] = record(**fields[name]) if fields.get(name) else None
                return Run(**fields)
        except (formats.DamagedError, TypeError) as error:
            raise formats.DamagedError(path, "Activate another run, or train anew.") from error
    raise GarmrecError(f"There is no run {run_id!r}. `garmrec list runs` shows them.")


def listed(catalog: Manifest | None = None) -> list[Run]:
    """The runs of one catalog or of all, newest first. A damaged record hides no other."""
    found = []
    for run_id in _ids():
        with suppress(GarmrecError):
            found.append(get(run_id))
    wanted = [run for run in found if catalog is None or run.catalog == catalog.uid]
    return sorted(wanted, key=lambda run: (not run.shipped, run.created), reverse=True)


def unreadable() -> list[str]:
    """What is wrong with each record that `listed` leaves out."""
    problems = []
    for run_id in _ids():
        try:
            as_stored(run_id)
        except GarmrecError as error:
            problems.append(str(error))
    return problems


def is_current(run: Run, catalog: Manifest) -> bool:
    """Whether a run was made on the data that the catalog has now. A borrowed model was not."""
    return run.catalog == catalog.uid and run.fingerprint == catalog.fingerprint


def current_models(catalog: Manifest) -> list[Run]:
    """The finished trainings on the data that the catalog has now, newest first."""
    return [run for run in listed(catalog) if run.has_model and is_current(run, catalog)]


def checked_name(name: str) -> str:
    """A run's name without stray spaces, if it can be one."""
    if not 0 < len(name.strip()) <= MAX_NAME:
        raise GarmrecError(f"A run's name has 1 to {MAX_NAME} characters.")
    return name.strip()


def save(run: Run) -> Run:
    """Store a record."""
    formats.write(run.folder / "run.json", asdict(run))
    return run


def update(run_id: str, **changes: Any) -> Run:
    """Change some fields of a record, safely beside other writers."""
    with atomic.lock("records"):
        run = as_stored(run_id)
        if run.shipped:
            raise GarmrecError("The runs that ship with the sample cannot be changed.")
        return save(replace(run, **changes))


def active_id(catalog: Manifest) -> str | None:
    """The id of the run that the catalog is shown with, if there is one."""
    with suppress(FileNotFoundError, formats.DamagedError):
        run_id: str = formats.read(catalogs.pointer(catalog.uid))["run"]
        if (folder_of(run_id) / "run.json").exists():
            return run_id
    return SAMPLE if catalog.uid == SAMPLE else None


def on_show(*, lenders: bool = False) -> list[str]:
    """The catalogs that have photos and a run on show, the newest run first.

    With `lenders`, only those whose run has a model to lend.
    """
    made = {}
    for catalog in catalogs.listed():
        with suppress(GarmrecError):
            run = answering(catalog)
            if catalog.has_photos and (run.has_model or not lenders):
                made[catalog.name] = -1 if catalog.uid == SAMPLE else run.created
    return sorted(made, key=made.__getitem__, reverse=True) or [SAMPLE]


def with_model(catalog: Manifest) -> Run:
    """The run on show, whose model is to be lent or trained further."""
    run = answering(catalog)
    if not run.has_model:
        raise GarmrecError(
            f"The catalog {catalog.name!r} is shown with outside predictions, which have no model. "
            "Put a trained run on show first."
        )
    return run


def answering(catalog: Manifest, run_id: str | None = None) -> Run:
    """The given run of the catalog, or the one on show."""
    run_id = run_id or active_id(catalog)
    if run_id is None:
        raise NotTrainedError(
            f"The catalog {catalog.name!r} has no trained model yet. Train one on the Train page, "
            f"or run: garmrec train {catalog.name}"
        )
    run = get(run_id)
    if run.catalog != catalog.uid:
        raise GarmrecError(f"The run {run_id} does not belong to the catalog {catalog.name!r}.")
    return _finished(run)


def activate(run_id: str) -> None:
    """Show the run's catalog with its model from now on."""
    run = _finished(get(run_id))
    catalogs.name_of(run.catalog)  # refuses the run of a deleted catalog
    formats.write(catalogs.pointer(run.catalog), {"run": run.id})


def _finished(run: Run) -> Run:
    if not run.answers:
        why = "a sweep" if run.sweep else run.state
        raise GarmrecError(f"The run {run.id} has no model: it is {why}.")
    return run


def _ids() -> list[str]:
    roots = (workspace.home() / "runs", workspace.builtin("checkpoints"))
    return [path.parent.name for root in roots for path in root.glob("*/run.json")]


def _checked(run: Run) -> Run:
    if not run.live:
        return run
    if run.slurm:
        return replace(run, **run.slurm.corrections(run.folder, run.state, run.error))
    if run.process() or atomic.is_locked(run.worker_lock):
        return run
    return replace(run, state="failed", error=KILLED, seconds_left=None)
