"""The workspace: where things are stored, and how they are named."""

import os
import re
import secrets
import time
from pathlib import Path

import platformdirs

from garmrec.errors import GarmrecError

SAMPLE = "sample"
_NAME = re.compile(r"\w([\w .-]{0,58}\w)?")
_PACKAGE = Path(__file__).resolve().parent.parent


def home() -> Path:
    """The workspace: `GARMREC_HOME`, or else the platform's user data folder."""
    chosen = os.environ.get("GARMREC_HOME")
    return (
        Path(chosen).expanduser().absolute() if chosen else platformdirs.user_data_path("garmrec")
    )


def folder(*parts: str) -> Path:
    """A folder of the workspace, made if it is missing."""
    path = home().joinpath(*parts)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise GarmrecError(
            f"The workspace cannot be written to ({error.strerror}). "
            "Set GARMREC_HOME to a folder that can."
        ) from error
    return path


def builtin(*parts: str) -> Path:
    """A shipped file: inside the package in a wheel, beside it in a checkout."""
    packed = _PACKAGE / "builtin"
    return (packed if packed.is_dir() else _PACKAGE.parent).joinpath(*parts)


def is_name(text: str) -> bool:
    """Whether the text is safe as one folder or file name."""
    return _NAME.fullmatch(text) is not None


def checked_name(text: str) -> str:
    """Return the text if it can name a catalog."""
    if not is_name(text):
        raise GarmrecError(
            f"{text!r} cannot be a name. Use up to 60 letters, digits, spaces, dots and hyphens, "
            "with a letter or digit at each end."
        )
    return text


def new_id() -> str:
    """An id that sorts by the time of its making. Those of one second differ in 48 random bits."""
    return f"{time.strftime('%y%m%d-%H%M%S')}-{secrets.token_hex(6)}"
