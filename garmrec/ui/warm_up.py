"""Load the first page's model while the browser starts, and later what uploads need."""

import gc
import os
import threading
import time
from contextlib import suppress

from garmrec.errors import GarmrecError
from garmrec.store import runs

_loading = threading.Lock()


def start() -> None:
    """Begin, in the background."""
    # Each visitor's thread has its own torch threads, which must not spin while they wait.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    _loading.acquire()
    threading.Thread(target=_load, daemon=True).start()


def is_going() -> bool:
    """Whether the first page's model is still on its way."""
    return _loading.locked()


def wait() -> None:
    """Return once it is there."""
    with _loading:
        pass


def _load() -> None:
    gc.disable()  # looking for garbage among the libraries' objects takes a third of the time
    try:
        import garmrec.ui.pages.recommend  # noqa: F401
        from garmrec.recommender import shared
        from garmrec.vision import backbone

        gc.freeze()
        with suppress(GarmrecError):
            shared.recommender(runs.on_show()[0]).prepare()
    finally:
        gc.enable()
        _loading.release()
    time.sleep(8)  # the first page and its first clicks come first
    if backbone.is_downloaded():
        backbone.frozen()
