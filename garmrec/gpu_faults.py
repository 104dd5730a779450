"""Why a GPU does not work, from the words of torch and CUDA. Nothing here loads torch."""

_OLD_DRIVER = "The NVIDIA driver is too old for this torch. Update it, or install an older torch."
#: By a piece of an error's text, in lower case. The first that fits is the cause.
_CAUSES = {
    "found no nvidia driver": "No NVIDIA driver was found. An NVIDIA GPU needs one installed.",
    "driver on your system is too old": _OLD_DRIVER,
    "driver version is insufficient": _OLD_DRIVER,
    "no kernel image is available": (
        "This torch has no code for the GPU, which is too old or too new for it. Install a build "
        "of torch that supports the card."
    ),
    "not compiled with cuda": "This torch was built without CUDA. Install a CUDA build of torch.",
    "busy or unavailable": "Another program has the GPU to itself.",
}
_UNREACHABLE = ("driver", "no cuda", "unavailable", "unknown error")


def cause(error: BaseException) -> str | None:
    """The cause and what to try, or None if the error is not about reaching a GPU."""
    text = str(error).casefold()
    if known := next((said for words, said in _CAUSES.items() if words in text), None):
        return known
    if "cuda" in text and any(words in text for words in _UNREACHABLE):
        return "The GPU cannot be reached. Check its driver, and CUDA_VISIBLE_DEVICES."
    return None


def is_busy(error: BaseException) -> bool:
    """Whether the GPU is only taken or full just now, as it is while another run has it."""
    text = str(error).casefold()
    return "out of memory" in text or "busy or unavailable" in text
