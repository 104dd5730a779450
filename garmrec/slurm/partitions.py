"""The cluster's partitions, from `sinfo`."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from garmrec.errors import GarmrecError
from garmrec.slurm import durations
from garmrec.slurm.programs import SlurmError, call

_FRESH_SECONDS = 60
#: As in `gpu:4` or `gpu:a100:2(S:0-1),gpu:v100:2`.
_GPUS = re.compile(r"(?:^|,)gpu(?::[^:,(]+)*?:(\d+)(?=$|[,(])")


@dataclass(frozen=True)
class Partition:
    """A partition, with the most that one of its nodes has."""

    name: str
    is_default: bool
    gpus: int
    cpus: int
    #: The longest time limit that it allows; None if there is no limit.
    minutes: int | None


def listed() -> list[Partition]:
    """Every partition, the default first. The answer, or the failure, can be a minute old."""
    found = _asked(int(time.monotonic() // _FRESH_SECONDS))
    if isinstance(found, str):
        raise SlurmError(found)
    return found


def named(name: str | None) -> Partition:
    """The partition of this name or, without one, the default."""
    every = listed()
    for partition in every:
        if name in (None, partition.name):
            return partition
    names = ", ".join(partition.name for partition in every)
    raise SlurmError(f"The cluster has no partition {name!r}. It has: {names}.")


@lru_cache(1)
def _asked(period: int) -> list[Partition] | str:
    """The partitions, or why there are none. A new `period` asks again."""
    try:
        printed = call("sinfo", "--noheader", "--all", "--exact", "--format=%P|%G|%c|%l")
    except SlurmError as error:
        return str(error)
    found: dict[str, Partition] = {}
    for line in printed.splitlines():  # one for each kind of node in each partition
        with suppress(ValueError):
            nodes = _parsed(line)
            others = found.get(nodes.name, nodes)
            found[nodes.name] = replace(
                nodes, gpus=max(nodes.gpus, others.gpus), cpus=max(nodes.cpus, others.cpus)
            )
    ordered = sorted(found.values(), key=lambda partition: not partition.is_default)
    return ordered or "Slurm's sinfo lists no partition."


def _parsed(line: str) -> Partition:
    name, resources, cpus, limit = line.strip().split("|")
    minutes = None
    with suppress(GarmrecError):  # "infinite"
        minutes = durations.minutes(limit)
    return Partition(
        name=name.removesuffix("*"),
        is_default=name.endswith("*"),
        gpus=sum(map(int, _GPUS.findall(resources))),
        cpus=int(cpus.removesuffix("+")),
        minutes=minutes,
    )
