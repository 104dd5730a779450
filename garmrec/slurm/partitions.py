"""A cluster's partitions, from `sinfo`, and time limits as Slurm writes them."""

import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from garmrec.errors import GarmrecError
from garmrec.slurm import SlurmError, call

_FRESH_SECONDS = 60
#: As in `gpu:4` or `gpu:a100:2(S:0-1),gpu:v100:2`.
_GPUS = re.compile(r"(?:^|,)gpu(?::(?P<type>[^:,(]+))?(?::[^:,(]+)*?:(?P<count>\d+)(?=$|[,(])")
_MINUTES_IN = {"d": 24 * 60, "h": 60, "m": 1, "s": 1 / 60}
_TIME_FORMS = (
    r"(?P<m>\d+)(:(?P<s>\d+))?",
    r"(?P<h>\d+):(?P<m>\d+):(?P<s>\d+)",
    r"(?P<d>\d+)-(?P<h>\d+)(:(?P<m>\d+)(:(?P<s>\d+))?)?",
    r"((?P<d>\d+)d)?((?P<h>\d+)h)?((?P<m>\d+)m)?",
)
_LONGEST = 365 * _MINUTES_IN["d"]


@dataclass(frozen=True)
class Partition:
    """A partition, with the most that one of its nodes has."""

    name: str
    #: Empty for this machine's own.
    cluster: str
    is_default: bool
    gpus: int
    gpu_types: frozenset[str]
    cpus: int
    #: The longest time limit that it allows, in minutes; None if there is no limit.
    longest: int | None


def listed(cluster: str) -> list[Partition]:
    """Every partition, the default first. The answer, or the failure, can be a minute old."""
    found = _asked(cluster, int(time.monotonic() // _FRESH_SECONDS))
    if isinstance(found, str):
        raise SlurmError(found)
    return found


def named(name: str | None, cluster: str) -> Partition:
    """The partition of this name or, without one, the default."""
    every = listed(cluster)
    for partition in every:
        if name in (None, partition.name):
            return partition
    names = ", ".join(partition.name for partition in every)
    raise SlurmError(f"The cluster has no partition {name!r}. It has: {names}.")


def minutes(limit: str | int) -> int:
    """The length of a limit in any form of `sbatch --time`, or in one such as `4h` or `1h30m`."""
    for form in _TIME_FORMS:
        if found := re.fullmatch(form, str(limit).strip()):
            counts = found.groupdict("0")
            total = sum(float(count) * _MINUTES_IN[unit] for unit, count in counts.items())
            if 0 < total <= _LONGEST:
                return math.ceil(total)
    raise GarmrecError(f"{limit!r} is no time limit. Give one such as 90m, 4h, 2d or 4:00:00.")


def written(length: int) -> str:
    """A number of minutes in the short form, such as `1h30m`."""
    days, rest = divmod(length, 24 * 60)
    hours, rest = divmod(rest, 60)
    counts = {"d": days, "h": hours, "m": rest}
    return "".join(f"{count}{unit}" for unit, count in counts.items() if count)


@lru_cache(4)
def _asked(cluster: str, period: int) -> list[Partition] | str:
    """The partitions, or why there are none. A new `period` asks again."""
    try:
        options = ("--noheader", "--all", "--exact", "--format=%P|%G|%c|%l")
        printed = call("sinfo", *options, cluster=cluster)
    except SlurmError as error:
        return str(error)
    found: dict[str, Partition] = {}
    for line in printed.splitlines():  # one for each kind of node in each partition
        with suppress(ValueError):
            nodes = _parsed(line, cluster)
            others = found.get(nodes.name, nodes)
            found[nodes.name] = replace(
                nodes,
                gpus=max(nodes.gpus, others.gpus),
                gpu_types=nodes.gpu_types | others.gpu_types,
                cpus=max(nodes.cpus, others.cpus),
            )
    ordered = sorted(found.values(), key=lambda partition: not partition.is_default)
    return ordered or "Slurm's sinfo lists no partition."


def _parsed(line: str, cluster: str) -> Partition:
    name, resources, cpus, limit = line.strip().split("|")
    gpus, longest = list(_GPUS.finditer(resources)), None
    with suppress(GarmrecError):  # "infinite"
        longest = minutes(limit)
    return Partition(
        name=name.removesuffix("*"),
        cluster=cluster,
        is_default=name.endswith("*"),
        gpus=sum(int(found["count"]) for found in gpus),
        gpu_types=frozenset(found["type"] for found in gpus if found["type"]),
        cpus=int(cpus.removesuffix("+")),
        longest=longest,
    )
