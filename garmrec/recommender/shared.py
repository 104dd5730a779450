"""One copy of each model in a process, however many threads ask for it."""

import threading
from collections import OrderedDict

from garmrec.progress import Progress, silent
from garmrec.recommender.recommender import Recommender
from garmrec.store import catalogs, runs

_KEPT = 3
_loaded: OrderedDict[tuple[str, str], Recommender] = OrderedDict()
_loading = threading.Lock()


def recommender(catalog: str, run: str | None = None, progress: Progress = silent) -> Recommender:
    """The catalog as it is now, under its active model or the given run's."""
    manifest = catalogs.manifest(catalog)
    key = (str(manifest.folder), runs.with_model(manifest, run).id)
    found = _loaded.get(key)
    if found is None or found.catalog.manifest.files != manifest.files:
        with _loading:
            found = _loaded.get(key)
            if found is None or found.catalog.manifest.files != manifest.files:
                found = _loaded[key] = Recommender.open(catalog, run=key[1], progress=progress)
                _loaded.move_to_end(key)
                if len(_loaded) > _KEPT:
                    _loaded.popitem(last=False)
    return found
