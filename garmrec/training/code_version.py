"""A digest of the code that trains and scores, so that no cached result outlives it."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from garmrec.workspace import formats

_PACKAGE = Path(__file__).resolve().parent.parent
#: These packages only show results, so editing them keeps the caches.
_SHOWING = ("cli", "report", "ui")
_LIBRARIES = ("numpy", "torch")


def _digest() -> str:
    files = {}
    for path in _PACKAGE.rglob("*.py"):
        name = path.relative_to(_PACKAGE)
        if name.parts[0] not in _SHOWING and path.is_file():  # an editor's lock is a dead link
            files[name.as_posix()] = hashlib.sha256(path.read_bytes()).hexdigest()
    return formats.digest(files, [version(library) for library in _LIBRARIES])


#: Taken as the code is loaded, so that an edit during a run does not count as part of that run.
DIGEST = _digest()
