"""One copy of each model in a process, however many threads ask for it."""

import threading
from collections import OrderedDict

from garmrec.progress import Progress, silent
from garmrec.recommender.recommender import Recommender
from garmrec.store import catalogs, runs

_KEPT = 3
_loaded: OrderedDict[tuple[str, str], Recommender] = OrderedDict()
_loading = threading.Lock()


def loaded(catalog: str, run: str | None = None) -> Recommender | None:
    """What `recommender` would return, if that needs no loading."""
    manifest = catalogs.manifest(catalog)
    found = _loaded.get((str(manifest.folder), runs.with_model(manifest, run).id))
    if found is None:
        return None
    opened = found.catalog.manifest  # an undo brings back old files, with more moves on record
    return found if (opened.files, opened.moves) == (manifest.files, manifest.moves) else None


def recommender(catalog: str, run: str | None = None, progress: Progress = silent) -> Recommender:
    """The catalog as it is now, under its active model or the given run's."""
    if found := loaded(catalog, run):
        return found
    with _loading:
        if found := loaded(catalog, run):
            return found
        found = Recommender.open(catalog, run=run, progress=progress)
        key = (str(found.catalog.manifest.folder), found.run_id)
        _loaded[key] = found
        _loaded.move_to_end(key)
        if len(_loaded) > _KEPT:
            _loaded.popitem(last=False)
        return found
