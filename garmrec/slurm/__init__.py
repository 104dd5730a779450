"""Call Slurm's own programs. Nothing here needs submitit or `sacct`."""

import os
import re
import subprocess

from garmrec.errors import GarmrecError

PROGRAMS = ("sbatch", "srun", "squeue", "scancel", "scontrol", "sinfo")
#: Either sends a job to another cluster of the site.
CLUSTER_VARIABLES = ("SBATCH_CLUSTERS", "SLURM_CLUSTERS")
_PATIENCE_SECONDS = 10
#: A person's own defaults for these programs would hide jobs, or change what is printed.
_PREFERENCES = ("SQUEUE_", "SINFO_", "SCANCEL_", *CLUSTER_VARIABLES)


class SlurmError(GarmrecError):
    """Slurm refused something, or did not answer."""


def chosen_cluster() -> str:
    """The cluster that the user's environment sends new jobs to. Empty for this machine's own."""
    name = next(filter(None, map(os.environ.get, CLUSTER_VARIABLES)), "")
    if name.casefold() == "all" or not re.fullmatch(r"[\w.-]*", name):
        raise SlurmError(
            f"{' or '.join(CLUSTER_VARIABLES)} must name one cluster, whose partitions a job is "
            f"checked against, not {name!r}."
        )
    return name


def call(program: str, *arguments: str, cluster: str = "") -> str:
    """What the program printed, on that cluster or else on this machine's own."""
    if cluster:
        arguments = (f"--clusters={cluster}", *arguments)
    environment = {name: v for name, v in os.environ.items() if not name.startswith(_PREFERENCES)}
    try:
        ended = subprocess.run(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            env=environment,
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise SlurmError(f"Slurm's {program} did not answer in time.") from error
    except OSError as error:
        raise SlurmError(f"Slurm's {program} cannot be run here: {error.strerror}.") from error
    if ended.returncode:
        raise SlurmError(f"Slurm's {program} failed: {complaint(ended.stderr)}")
    return ended.stdout


def complaint(printed: str) -> str:
    """A program's error lines as one sentence, without their prefixes."""
    lines = (line.rpartition("error: ")[2].strip(" .") for line in printed.splitlines())
    return ("; ".join(dict.fromkeys(filter(None, lines))) or "it did not say why") + "."
