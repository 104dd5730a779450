"""Carry out a run in this very process, as the command line does unless told to detach."""

import os
from collections.abc import Callable

from garmrec.jobs import control, placement, worker
from garmrec.progress import Progress
from garmrec.workspace import runs
from garmrec.workspace.runs import Run
lazy from garmrec.jobs import distributed, work
lazy from garmrec.training.session import Callback


def run_here(claim: Callable[[], Run], device: str, echo: Progress) -> Run | None:
    """`claim` records the run. Under torchrun only the first process calls it, and has a result."""
    if not placement.under_torchrun():
        run = claim()
        return worker.execute(run, echo) if run.pid == os.getpid() else control.wait(run.id, echo)
    distributed.join(device)
    try:
        if distributed.rank() == 0:
            run = claim()
            distributed.from_first(run.id)
            return worker.execute(run, echo)
        work.train(runs.get(distributed.from_first("")), Callback())
        return None
    finally:
        distributed.leave()
