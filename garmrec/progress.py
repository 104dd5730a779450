"""How slow work reports its progress."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

#: Called with what is being done, how much of it is finished and how much there is.
Progress = Callable[[str, float, float], None]


def silent(label: str, done: float, total: float) -> None:
    """Report nothing."""


@contextmanager
def terminal() -> Iterator[Progress]:
    """A bar with time left on standard error, for each step that lasts over a second."""
    from tqdm import tqdm

    bar = None

    def report(label: str, done: float, total: float) -> None:
        nonlocal bar
        if bar is None or bar.desc != label:
            if bar is not None:
                bar.close()
            layout = "{desc}: {percentage:3.0f}%|{bar:20}| {elapsed} gone, {remaining} left"
            pause = 0.2 if sys.stderr.isatty() else 10
            bar = tqdm(desc=label, total=total, delay=1, mininterval=pause, bar_format=layout)
        bar.total = max(total, done)
        bar.update(done - bar.n)

    try:
        yield report
    finally:
        if bar is not None:
            bar.close()
