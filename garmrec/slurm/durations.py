"""Time limits as Slurm writes them."""

import math
import re

from garmrec.errors import GarmrecError

_MINUTES_IN = {"d": 24 * 60, "h": 60, "m": 1, "s": 1 / 60}
_FORMS = (
    r"(?P<m>\d+)(:(?P<s>\d+))?",
    r"(?P<h>\d+):(?P<m>\d+):(?P<s>\d+)",
    r"(?P<d>\d+)-(?P<h>\d+)(:(?P<m>\d+)(:(?P<s>\d+))?)?",
    r"((?P<d>\d+)d)?((?P<h>\d+)h)?((?P<m>\d+)m)?",
)
_LONGEST = 365 * _MINUTES_IN["d"]


def minutes(limit: str | int) -> int:
    """The length of a limit in any form of `sbatch --time`, or in one such as `4h` or `1h30m`."""
    for form in _FORMS:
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
