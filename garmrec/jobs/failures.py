"""Say what went wrong in a run, and what to try."""

import errno

from garmrec.errors import GarmrecError


def explain(error: BaseException) -> str:
    """A plain cause. Libraries report the same mishap under many types, so the text decides."""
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
    if "cuda" in text and any(
        word in text for word in ("driver", "no cuda", "not compiled", "unavailable")
    ):
        return "The GPU cannot be reached. Check its driver, or train with the device cpu."
    return (
        f"The run stopped on an unexpected error ({type(error).__name__}: {error}). Its log has "
        "more."
    )
