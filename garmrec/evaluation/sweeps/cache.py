"""The folder where a catalog's sweeps keep their finished stages and variants."""

import shutil
from contextlib import suppress
from pathlib import Path

from garmrec import workspace
from garmrec.catalog.catalog import Catalog
from garmrec.training import code_version
from garmrec.workspace import formats, runs


def folder(run: runs.Run, catalog: Catalog) -> Path:
    """The folder for this code and this data. What other code or data left behind is removed."""
    root = workspace.folder("cache", "sweeps", catalog.manifest.uid)
    own = root / formats.digest(code_version.DIGEST, catalog.fingerprint, catalog.manifest.files)
    others = (other for other in runs.listed(catalog.manifest) if other.id != run.id)
    if not any(other.sweep and other.state == "running" for other in others):
        for stale in set(root.iterdir()) - {own}:
            with suppress(OSError):
                shutil.rmtree(stale) if stale.is_dir() else stale.unlink()
    return own


def drop_finished_checkpoints(folder: Path) -> None:
    """A stage's last epoch is of no use once the stage itself is kept."""
    for checkpoint in folder.glob("*.epoch"):
        if checkpoint.with_suffix("").exists():
            checkpoint.unlink(missing_ok=True)
