"""Say what went wrong in a run, and what to try."""

import errno

from garmrec import gpu_faults
from garmrec.errors import GarmrecError


def explain(error: BaseException) -> str:
    """What to tell the owner of a run that ended with this error."""
    return cause(error) or (
        f"The run stopped on an unexpected error ({type(error).__name__}: {error}). Its log has "
        "more."
    )


def cause(error: BaseException) -> str | None:
    """A known cause. Libraries report the same mishap under many types, so the text decides."""
    text = str(error).casefold()
    if isinstance(error, GarmrecError):
        return str(error)
    if isinstance(error, MemoryError) or "out of memory" in text or "can't allocate memory" in text:
        return (
            "The device ran out of memory. Lower the batch size (fhn.batch, autoencoder.batch), "
            "close other programs, or choose another device."
        )
    full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if full or "disk is full" in text or "no space left" in text:
        return "The disk is full. Free some space, for example by deleting old runs, and resume."
    if fault := gpu_faults.cause(error):
        return f"{fault} The device cpu works without a GPU."
    return None
