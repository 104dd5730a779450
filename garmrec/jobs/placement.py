"""Where a run is to go: which device, how many of them, and this machine or Slurm."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from garmrec import slurm, workspace
from garmrec.errors import GarmrecError
from garmrec.slurm import partitions
from garmrec.slurm.partitions import Partition
from garmrec.workspace import formats, runs
from garmrec.workspace.runs import Run
from garmrec.workspace.slurm_jobs import SlurmJob
lazy from garmrec import devices

MOST_PROCESSES = 64
_USUAL_MINUTES, _USUAL_CPUS = 4 * 60, 4


@dataclass(frozen=True)
class Resources:
    """What a user asks for besides the device. None is the default, or on Slurm the last choice.

    Attributes:
        gpus: How many GPUs, each with a process. With the device `cpu`, how many processes.
        on: `local` or `slurm`.
        partition: Slurm's partition.
        time: Slurm's time limit, in minutes or as text such as `4h`.
        cpus: The cores that Slurm gives to each process.
        gpu_type: The type of GPU that Slurm gives, as `sinfo` names it.
    """

    gpus: int | None = None
    on: str = "local"
    partition: str | None = None
    time: str | int | None = None
    cpus: int | None = None
    gpu_type: str | None = None

    def refuse_slurms_options(self) -> None:
        """For a run on this machine, which would ignore them."""
        if self != Resources(self.gpus):
            raise GarmrecError("--partition, --time, --cpus and --gpu-type go with --on slurm.")


class Placement(NamedTuple):
    """The fields of a run's record that say where it goes."""

    device: str
    device_note: str = ""
    processes: int = 1
    slurm: SlurmJob | None = None


def place(device: str, wanted: Resources, *, here: bool = False) -> Placement:
    """Check what was asked for. With `here`, this process will compute, and may try GPUs itself."""
    if wanted.on not in ("local", "slurm"):
        raise GarmrecError(f"A run goes on local or on slurm, not on {wanted.on!r}.")
    if wanted.gpus is not None and not 0 <= wanted.gpus <= MOST_PROCESSES:
        raise GarmrecError(f"--gpus takes a number from 0 to {MOST_PROCESSES}.")
    if wanted.gpus == 0 and device not in ("auto", "cpu"):
        raise GarmrecError(f"--gpus 0 means the CPU, so it does not go with --device {device}.")
    if under_torchrun() and wanted != Resources():
        raise GarmrecError("torchrun starts the processes itself. Leave out --gpus and --on.")
    if wanted.on == "slurm":
        return _on_slurm(device, wanted)
    wanted.refuse_slurms_options()
    return _on_this_machine(device, wanted.gpus, here)


def changed(run: Run, wanted: Resources) -> SlurmJob | None:
    """The job that a resumed run asks for: its last, but for what is wanted otherwise."""
    if (job := run.slurm) is None:
        wanted.refuse_slurms_options()
        return None
    _require_slurm()
    last = Resources(time=job.minutes, cpus=job.cpus, gpu_type=job.gpu_type)
    partition = partitions.named(wanted.partition or job.partition, job.cluster)
    return _job(partition, Placement(run.device, processes=run.processes), wanted, last)


def options(place: Placement | Run) -> list[str]:
    """The options of a command that ask for the same place."""
    words = ["--device", place.device]
    if place.processes > 1 or place.device == "cuda":
        words += ["--gpus", str(place.processes)]
    if job := place.slurm:
        words += ["--on", "slurm", "--partition", job.partition]
        words += ["--time", partitions.written(job.minutes)]
        words += ["--gpu-type", job.gpu_type] if job.gpu_type else []
    return words


def under_torchrun() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def has_slurm() -> bool:
    """Whether this machine belongs to a cluster at all."""
    return shutil.which("sbatch") is not None


def usual() -> Resources:
    """What a run on Slurm gets unless it asks otherwise. It raises if Slurm cannot be used."""
    _require_slurm()
    last, offered = _remembered(), partitions.listed(slurm.chosen_cluster())
    partition = next((one for one in offered if one.name == last.partition), offered[0])
    job = _job(partition, Placement("cpu"), Resources(), last)
    time = partitions.written(job.minutes)
    return Resources(_usual_gpus(partition, last), "slurm", partition.name, time)


def remember(run: Run, job: SlurmJob) -> None:
    """Make the choices of a job that Slurm took the next one's defaults."""
    gpus = run.processes if run.device == "cuda" else 0
    choices = {"partition": job.partition, "gpus": gpus, "time": job.minutes}
    with suppress(OSError):
        formats.write(_choices_file(), choices)


def _on_this_machine(device: str, gpus: int | None, here: bool) -> Placement:
    if device == "cpu" or gpus == 0:
        return Placement("cpu", processes=gpus or 1)
    if gpus is None or (gpus == 1 and device != "auto"):
        return Placement(*devices.choose(device, here=here))
    if device not in ("auto", "cuda"):
        raise GarmrecError(
            f"Several GPUs go with --device cuda, not {device}. They are the first ones of "
            "CUDA_VISIBLE_DEVICES."
        )
    found = [one for one in devices.listed() if one.id != "cpu"]
    if len(found) < gpus:
        raise GarmrecError(
            f"The run asks for {runs.gpus_in_words(gpus)}, and this machine has "
            f"{len(found) or 'none'}. Ask for fewer, use --on slurm, or add --device cpu for as "
            "many CPU processes."
        )
    if gpus == 1:
        working = [one for one in found if not one.problem]
        return Placement(*devices.choose((working or found)[0].id))
    for gpu in found[:gpus]:
        devices.choose(gpu.id)  # refuses one that does not work
    return Placement("cuda", processes=gpus)


def _on_slurm(device: str, wanted: Resources) -> Placement:
    """This machine's own GPUs do not matter, and Slurm itself says whether it has enough."""
    if device not in ("auto", "cpu", "cuda"):
        raise GarmrecError(f"Slurm picks the GPUs, so --device is auto, cuda or cpu, not {device}.")
    _require_slurm()
    partition = partitions.named(wanted.partition or usual().partition, slurm.chosen_cluster())
    last, count = _remembered(), wanted.gpus
    if count is None:
        count = 0 if device == "cpu" else _usual_gpus(partition, last)
    on_gpus = device == "cuda" or (device == "auto" and count > 0)
    place = Placement("cuda" if on_gpus else "cpu", processes=max(1, count))
    return place._replace(slurm=_job(partition, place, wanted, last))


def _job(partition: Partition, place: Placement, wanted: Resources, last: Resources) -> SlurmJob:
    """Slurm would take a job that is too long or too wide for its partition, and never start it.

    So what is asked for is refused here, and what is only a default is cut to fit.
    """
    longest, processes = partition.longest, place.processes
    if wanted.time is None:
        minutes = partitions.minutes(last.time or _USUAL_MINUTES)
        minutes = min(minutes, longest or minutes)
    else:
        minutes = partitions.minutes(wanted.time)
    if longest and minutes > longest:
        raise GarmrecError(
            f"The partition {partition.name} allows {partitions.written(longest)} at most. Ask "
            "for that: a run that needs longer queues again, and goes on."
        )
    cpus = wanted.cpus
    if cpus is None:
        half_a_node = partition.cpus // 2 // processes
        cpus = last.cpus or max(1, min(_USUAL_CPUS, half_a_node))
    if cpus < 1 or (cpus > 1 and cpus * processes > partition.cpus):
        raise GarmrecError(
            f"The run cannot have {cpus * processes} cores: the nodes of the partition "
            f"{partition.name} have up to {partition.cpus}. Change --cpus."
        )
    gpu_type = _gpu_type(partition, place.device, wanted, last)
    return SlurmJob(partition.name, minutes, cpus, gpu_type, partition.cluster)


def _gpu_type(partition: Partition, device: str, wanted: Resources, last: Resources) -> str:
    if not wanted.gpu_type:
        return last.gpu_type if last.gpu_type and last.gpu_type in partition.gpu_types else ""
    if wanted.gpu_type not in partition.gpu_types:
        raise GarmrecError(
            f"The partition {partition.name} has no GPU of the type {wanted.gpu_type!r}. It "
            f"names: {', '.join(sorted(partition.gpu_types)) or 'none'}."
        )
    if device != "cuda":
        raise GarmrecError("--gpu-type does not go with a run on the CPU.")
    return wanted.gpu_type


def _usual_gpus(partition: Partition, last: Resources) -> int:
    """The last number, unless it comes from another partition and would not suit this one."""
    if last.gpus is not None and (
        partition.name == last.partition or (last.gpus and partition.gpus)
    ):
        return last.gpus
    return min(1, partition.gpus)


def _require_slurm() -> None:
    for program in slurm.PROGRAMS:
        if not shutil.which(program):
            raise GarmrecError(
                f"Slurm's {program} is not on this machine's PATH. Run garmrec on a login node "
                "of the cluster, with Slurm's module loaded if it has one."
            )
    if not find_spec("submitit"):
        raise GarmrecError(
            "Sending a run to Slurm needs submitit. Install the extra: "
            "pip install '.[slurm]' in garmrec's folder, or pip install submitit."
        )


def _remembered() -> Resources:
    with suppress(OSError, TypeError, formats.DamagedError):
        return Resources(**formats.read(_choices_file()))
    return Resources()


def _choices_file() -> Path:
    return workspace.home() / "slurm.json"
