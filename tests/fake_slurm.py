"""Slurm's programs as small scripts. A test moves the jobs along, and reads what was asked."""

import os
import subprocess

import psutil
from helpers import write

from garmrec.slurm import partitions, queue

_PARTITIONS = """\
main*|(null)|16|infinite
gpu|gpu:a100:2(S:0-1),gpu:v100:2|32+|2:00:00
gpu|gpu:1|8|2:00:00
"""
_START = """#!/bin/bash
here=$(dirname "$0"); name=$(basename "$0")
echo "$name $*" >> "$here/calls"
if [ -f "$here/$name.fails" ]; then cat "$here/$name.fails" >&2; exit 1; fi
queue=$here/queue
if [[ $1 == --clusters=* ]]; then queue=$here/queue-${1#*=}; echo "CLUSTER: ${1#*=}"; shift; fi
"""
_PROGRAMS = {
    "sinfo": 'cat "$here/partitions"',
    "squeue": 'cat "$queue"',
    "scancel": r"""sed -i.old -E "/^$2[_|]/s/PENDING|RUNNING/CANCELLED/" "$queue" """,
    "scontrol": """[ "$1" = requeue ] || cat "$here/$2" """,
    "srun": """
while [[ $1 == --* ]]; do
  case $1 in --output) shift;; --export=*) SLURM_EXPORT_ENV=${1#*=};; esac; shift
done
[ "$SLURM_EXPORT_ENV" != NONE ] || unset GARMREC_HOME PYTHONPATH
exec "$@"
""",
    "sbatch": r"""
id=$(grep -c ^sbatch "$here/calls")
cp "$1" "$here/$id.sh"; env > "$here/$id.env"
job=$(sed -n 's/^#SBATCH --job-name=//p' "$1")
last=$(sed -n 's/^#SBATCH --array=0-\([0-9]*\).*/\1/p' "$1")
cluster=${SBATCH_CLUSTERS:-$(sed -n 's/^#SBATCH --clusters=//p' "$1")}
tasks=$id; [ -z "$last" ] || tasks=$(seq -f "${id}_%g" 0 "$last")
for task in $tasks; do echo "$task|$job|PENDING|Priority" >> "$queue${cluster:+-$cluster}"; done
echo "Submitted batch job $id${cluster:+ on cluster $cluster}"
""",
}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def forget_answers(monkeypatch):
    """Make this process ask Slurm anew, as one that has just started does."""
    monkeypatch.setattr(queue, "_listings", {})
    queue.identity.cache_clear()
    partitions._asked.cache_clear()


class FakeSlurm:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        for name, body in _PROGRAMS.items():
            write(folder / name, _START + body + "\n").chmod(0o755)
        files = {"partitions": _PARTITIONS, "queue": "", "config": "ClusterName = one\n"}
        for name, text in files.items():
            write(folder / name, text)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setattr(queue, "FRESH_SECONDS", 0)
        monkeypatch.setattr(queue, "RETRY_SECONDS", 0)
        forget_answers(monkeypatch)

    def calls(self, start):
        lines = (self.folder / "calls").read_text().splitlines()
        return [line for line in lines if line.startswith(start)]

    def script(self, run):
        return (self.folder / f"{run.slurm.id}.sh").read_text()

    def asked(self, run):
        """The options of the run's batch script."""
        lines = [line for line in self.script(run).splitlines() if line.startswith("#SBATCH")]
        return dict(line.removeprefix("#SBATCH --").partition("=")[::2] for line in lines)

    def set(self, task, state, reason="None"):
        """Change a task's state, or that of all tasks of a job. None makes Slurm forget it."""
        lines = []
        for line in (self.folder / "queue").read_text().splitlines():
            own, name, *_ = line.split("|")
            if task not in (own, own.partition("_")[0]):
                lines.append(f"{line}\n")
            elif state:
                lines.append(f"{own}|{name}|{state}|{reason}\n")
        write(self.folder / "queue", "".join(lines))

    def fail(self, program, words="error: Unable to contact slurm controller (connect failure)"):
        write(self.folder / f"{program}.fails", words)

    def mend(self, program):
        (self.folder / f"{program}.fails").unlink()

    def start(self, run):
        """Run the batch script of a plain job, as a node would under SBATCH_EXPORT=NONE."""
        self.set(run.slurm.id, "RUNNING")
        on_node = {name: value for name, value in os.environ.items() if name != "GARMREC_HOME"}
        script = self.folder / f"{run.slurm.id}.sh"
        on_node |= {"SLURM_JOB_ID": run.slurm.id, "SLURM_EXPORT_ENV": "NONE"}
        on_node["XDG_DATA_HOME"] = str(self.folder)  # a job that loses its workspace finds this
        return subprocess.Popen(["bash", script], env=on_node)
