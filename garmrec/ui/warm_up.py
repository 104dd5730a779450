"""Load the first page's model while the browser starts, and later what uploads need."""

import gc
import importlib
import os
import threading
import time
from contextlib import suppress

from garmrec.errors import GarmrecError
from garmrec.store import runs

_importing, _loading = threading.Lock(), threading.Lock()


def start() -> None:
    """Begin, in the background."""
    # Each visitor's thread has its own torch threads, which must not spin while they wait.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    _importing.acquire()
    _loading.acquire()
    threading.Thread(target=_load, daemon=True).start()


def is_going() -> bool:
    """Whether the first page's model is still on its way."""
    return _loading.locked()


def wait(*, model: bool) -> None:
    """Return once the libraries are there and, if asked for, the model too."""
    with _loading if model else _importing:
        pass


def _load() -> None:
    try:
        _import_libraries()
        from garmrec.recommender import shared
        from garmrec.vision import backbone

        with suppress(GarmrecError):
            shared.recommender(runs.on_show()[0]).prepare()
    finally:
        _loading.release()
    time.sleep(8)  # the first page and its first clicks come first
    if backbone.is_downloaded():
        backbone.frozen()


def _import_libraries() -> None:
    gc.disable()  # looking for garbage among their objects would take a third of the time
    try:
        importlib.import_module("garmrec.ui.pages.recommend")
        gc.freeze()
    finally:
        gc.enable()
        _importing.release()
