"""Write down how a run goes, and read it back."""

import io
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from garmrec.progress import Progress, silent
from garmrec.training.session import Callback, Point
from garmrec.workspace import atomic, formats, runs


class Monitor(Callback):
    """Keeps a run's record, curves, previews and log up to date."""

    def __init__(self, run: runs.Run, echo: Progress = silent) -> None:
        self.run, self._echo = run, echo
        self._costs: dict[str, float] = {}
        self._shares: dict[str, float] = {}
        self._curves: dict[str, Any] = {}
        self._stage = ""
        self._began = self._last_report = time.monotonic()
        self._last_saved = 0.0
        #: The planned cost of the work that was seen being done, and the seconds that it took.
        self._timed_cost = self._timed_seconds = 0.0

    def plan(self, seconds: dict[str, float]) -> None:
        self._costs = {stage: cost for stage, cost in seconds.items() if cost > 0}

    def progress(self, stage: str, done: float, total: float) -> None:
        self._echo(stage, done, total)
        now, share, is_new = time.monotonic(), min(1, done / total), stage != self._stage
        if is_new:
            self.log(stage)
            if stage in self._costs:
                order = list(self._costs)
                self._shares |= dict.fromkeys(order[: order.index(stage)], 1.0)
        else:  # what a resume skips took no time, so only steps within a stage are timed
            self._timed_cost += self._costs.get(stage, 0) * max(0, share - self._shares[stage])
            self._timed_seconds += now - self._last_report
        self._stage, self._last_report = stage, now
        self._shares[stage] = share
        if is_new or self._is_due(share, now - self._last_saved):
            self._last_saved = now
            self._save_progress()

    def _is_due(self, share: float, seconds_unsaved: float) -> bool:
        return seconds_unsaved > 0.5

    def _save_progress(self) -> None:
        left = sum(cost * (1 - self._shares.get(name, 0)) for name, cost in self._costs.items())
        done = 1 - left / sum(self._costs.values()) if self._costs else self._shares[self._stage]
        seconds_left = None
        if self._timed_cost and self._timed_seconds > 2:
            seconds_left = left * self._timed_seconds / self._timed_cost
        runs.update(
            self.run.id,
            stage=self._stage,
            progress=done,
            seconds_left=seconds_left,
            seconds=self.seconds,
        )

    def curves(self, part: str, points: list[Point]) -> None:
        if points and points != self._curves.get(part):
            self._curves[part] = list(points)
            formats.write(self.run.folder / "curves.json", self._curves)
            latest = {point["name"]: point for point in points}.values()
            self.log(
                f"{part}: " + ", ".join(f"{p['name']} {p['y']:.4g} at {p['x']}" for p in latest)
            )

    def preview(self, epoch: int, sketches: np.ndarray) -> None:
        is_power_of_two = epoch.bit_count() <= 1
        if is_power_of_two or epoch == self.run.settings["autoencoder"]["epochs"]:
            strip, file = Image.fromarray(np.concatenate(list(sketches), 1)), io.BytesIO()
            strip.resize((128 * len(sketches), 128)).save(file, "WEBP", quality=80)
            atomic.write_bytes(self.run.folder / "previews" / f"{epoch:05}.webp", file.getvalue())

    def log(self, line: str) -> None:
        with self.run.log.open("a", encoding="utf-8") as file:
            file.write(f"{time.strftime('%H:%M:%S')} {line}\n")

    @property
    def seconds(self) -> float:
        return self.run.seconds + time.monotonic() - self._began


class SharedMonitor(Monitor):
    """For one of several processes of a sweep. The record gets the progress of them all."""

    def __init__(self, run: runs.Run, step_count: int) -> None:
        super().__init__(run)
        self._step_count = step_count

    def _is_due(self, share: float, seconds_unsaved: float) -> bool:
        return share == 1 or seconds_unsaved > 3

    def _save_progress(self) -> None:
        path, shares = self.run.folder / "stages" / "shares.json", {}
        with atomic.lock("records"):
            record = runs.as_stored(self.run.id)
            if not record.live:
                return
            with suppress(FileNotFoundError, formats.DamagedError):
                shares = formats.read(path)
            shares |= self._shares
            formats.write(path, shares)
            finished = sum(share == 1 for share in shares.values())
            runs.update(
                self.run.id,
                stage=f"{finished} of {self._step_count} models done",
                progress=sum(shares.values()) / self._step_count,
                seconds=max(record.seconds, self.seconds),
            )


def curves(run: runs.Run) -> dict[str, list[Point]]:
    """What has been measured of each part."""
    with suppress(FileNotFoundError, formats.DamagedError):
        return formats.read(run.folder / "curves.json")
    return {}


def previews(run: runs.Run) -> dict[int, Path]:
    """Strips of sketches by epoch; epoch 0 shows the real bottoms."""
    return {int(path.stem): path for path in sorted(run.folder.glob("previews/*.webp"))}


def log(run: runs.Run, lines: int = 200) -> str:
    """The end of the log."""
    with suppress(FileNotFoundError):
        text = run.log.read_text(encoding="utf-8", errors="replace")
        return "\n".join(text.splitlines()[-lines:])
    return ""
