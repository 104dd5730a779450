"""A measured figure, and how things are timed."""

import time
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Figure:
    """A speed-up that must reach its target or, with `at_most`, a cost that must stay under it."""

    name: str
    ratio: float
    target: float
    detail: str
    at_most: bool = False

    @property
    def met(self):
        return bool(self.ratio <= self.target if self.at_most else self.ratio >= self.target)


def faster(name, baseline, ours, target):
    return Figure(name, baseline / ours, target, f"{shown(ours)} against {shown(baseline)}")


def within(name, ours, reference, target):
    return Figure(name, ours / reference, target, f"{shown(ours)} against {shown(reference)}", True)


def shown(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def times(work, inputs, *, warm=True):
    """Seconds for each input."""
    inputs, seconds = list(inputs), []
    if warm:
        work(inputs[0])
    for one in inputs:
        began = time.perf_counter()
        work(one)
        seconds.append(time.perf_counter() - began)
    return np.array(seconds)


def median(work, inputs, **options):
    return float(np.median(times(work, inputs, **options)))


def once(work):
    """The result, and the seconds that it took."""
    began = time.perf_counter()
    return work(), time.perf_counter() - began
