"""How slow work reports its progress."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from tqdm import tqdm

#: Called with what is being done, how much of it is finished and how much there is.
type Progress = Callable[[str, float, float], None]
#: The total of a download whose size the server does not state. What is finished is then bytes.
UNKNOWN = 0


def silent(label: str, done: float, total: float) -> None:
    """Report nothing."""


def as_step(progress: Progress, step: int, steps: int) -> Progress:
    """Report some work as one of several equal steps, counted from 0, under a single bar."""
    return lambda label, done, total: progress(label, step + done / total, steps)


def megabytes(size: float) -> str:
    """A number of bytes as people say it."""
    return f"{size / 1e6:,.0f} MB"


@contextmanager
def terminal() -> Iterator[Progress]:
    """On standard error, a bar with time left for each step that lasts over a second.

    In a terminal a clock also runs while nothing reports, as when torch loads.
    """
    live, ended, turn = sys.stderr.isatty(), threading.Event(), threading.Lock()
    timing = {
        "delay": 0.5 if live else 1,
        "miniters": 0,
        "smoothing": 0,
        "mininterval": 0.2 if live else 10,
    }
    waiting = {"desc": "Working", "bar_format": "{desc}: {elapsed}", "leave": False}
    bar, step = tqdm(**waiting, **timing, disable=not live), ""

    def report(label: str, done: float, total: float) -> None:
        nonlocal bar, step
        with turn:
            if label != step:
                bar.close()
                layout = "{desc}: {percentage:3.0f}%|{bar:20}| {elapsed} gone, {remaining} left"
                if total == UNKNOWN:
                    layout = "{desc}{postfix}, {elapsed} gone"
                bar, step = tqdm(desc=label, total=total, bar_format=layout, **timing), label
            if total == UNKNOWN:
                bar.set_postfix_str(f"{megabytes(done)} so far", refresh=False)
            else:
                bar.total = max(total, done)
            bar.update(done - bar.n)

    def tick() -> None:
        nonlocal bar, step
        while not ended.wait(0.25):
            with turn:
                if step and bar.total and bar.n >= bar.total:
                    bar.close()
                    bar, step = tqdm(**waiting, **timing), ""
                bar.update(0)

    clock = threading.Thread(target=tick, daemon=True)
    if live:
        clock.start()
    try:
        yield report
    finally:
        ended.set()
        if live:
            clock.join()
        bar.close()
