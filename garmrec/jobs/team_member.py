"""One of a run's several processes: python -m garmrec.jobs.team_member FOLDER"""

import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from garmrec.jobs import failures, team
from garmrec.workspace import formats, runs
lazy from garmrec.jobs import distributed, work
lazy from garmrec.training.session import Callback


def main(folder: Path) -> None:
    orders = team.Orders(**formats.read(team.orders_file(folder)))
    threading.Thread(target=_end_with_the_leader, args=(orders,), daemon=True).start()
    try:
        _work(orders, folder)
    except Exception as error:
        first = team.failure_file(folder)
        with suppress(OSError), first.open("x", encoding="utf-8") as file:
            file.write(failures.explain(error))
        traceback.print_exc()
        os._exit(1)  # leaving the process group in good order would wait for the others


def _work(orders: team.Orders, folder: Path) -> None:
    run = runs.as_stored(orders.run)
    rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    if run.sweep:
        work.sweep_beside_others(run, orders.steps[rank::size])
        return
    if size > 1:
        distributed.join(run.device, rendezvous=folder / "rendezvous")
    if rank == 0:
        work.carry_out(run)
    else:
        work.train(run, Callback())
    distributed.leave()


def _end_with_the_leader(orders: team.Orders) -> None:
    """A killed leader's run reads as failed, and may be resumed. Nothing of it may work on."""
    while runs.living(orders.leader_pid, orders.leader_birth):
        time.sleep(0.3)
    os._exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
