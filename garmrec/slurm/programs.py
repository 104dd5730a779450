"""Call one of Slurm's programs."""

import os
import subprocess

from garmrec.errors import GarmrecError

NEEDED = ("sbatch", "srun", "squeue", "scancel", "scontrol", "sinfo")
_PATIENCE_SECONDS = 10
#: A person's own defaults for these programs would hide jobs, or change what is printed.
_PREFERENCES = ("SQUEUE_", "SINFO_", "SCANCEL_")


class SlurmError(GarmrecError):
    """Slurm refused something, or did not answer."""


def call(program: str, *arguments: str) -> str:
    """What the program printed."""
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
