"""A backbone that was given as a folder travels in the pack, and the folder's path does not.

In a pack such a backbone is called `folder:KEY`, and its files are in `backbones/KEY`. They have
the same place in the workspace that unpacks them.
"""

import re
from pathlib import Path

from garmrec import workspace
from garmrec.errors import GarmrecError
from garmrec.jobs.packs.archive import BACKBONES, BadPackError
from garmrec.vision.backbones import sources
from garmrec.workspace import atomic

_PREFIX = "folder:"


def is_folder(backbone: str) -> bool:
    """Whether a run's setting names a folder, which a run records by its whole path."""
    return Path(backbone).is_absolute()


def in_pack(backbone: str, revision: str = "") -> str:
    """What a pack calls a folder. Two revisions of one folder get two names."""
    words = [*re.findall(r"\w+", Path(backbone).name[:40], re.ASCII), *filter(None, [revision[:8]])]
    return _PREFIX + ("-".join(words) or "backbone")


def add(backbone: str, revision: str, pack: Path) -> bool:
    """Put a folder's files into a pack. False if they are gone or no longer that revision."""
    target = pack / BACKBONES / in_pack(backbone, revision).removeprefix(_PREFIX)
    if target.exists():
        return True
    try:
        sources.Folder(backbone, revision).weights()
    except GarmrecError:
        return False
    target.mkdir(parents=True)
    for file in sources.files_in(Path(backbone)):
        atomic.link_or_copy(file.resolve(), target / file.name)
    return True


def in_workspace(backbone: str) -> str:
    """What this workspace calls a backbone of a pack."""
    if not backbone.startswith(_PREFIX):
        return backbone
    if not workspace.is_name(key := backbone.removeprefix(_PREFIX)):
        raise BadPackError(f"{backbone!r} cannot name a backbone")
    return str(workspace.home().resolve() / BACKBONES / key)
