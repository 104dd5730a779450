"""Rebuild the shipped sample and its model: python -m garmrec.jobs.sample [--sweeps]"""

import argparse
import os
import shutil
import tempfile
from dataclasses import replace

from garmrec import progress, workspace
from garmrec.catalog import builder
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.drawn import wardrobe
from garmrec.evaluation import headline
from garmrec.evaluation.sweeps.experiments import EXPERIMENTS
from garmrec.jobs import control, requests, worker
from garmrec.model.item_index import SHIPPED
from garmrec.recommender import trained
from garmrec.workspace import SAMPLE, formats, runs


def draw() -> None:
    """Write the wardrobe into assets/."""
    folder = workspace.builtin("assets", SAMPLE)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    replace(
        builder.build(wardrobe.draw(), folder, layout="drawn", token=SAMPLE), drawn=True
    ).write()


def ship(request: runs.Run, run_id: str, files: tuple[str, ...]) -> None:
    """Carry out a run, and copy what the app needs of it into checkpoints/."""
    with progress.terminal() as bar:
        done = worker.execute(control.start(request, here=True), bar)
    shipped = replace(
        done, id=run_id, name=done.name if done.sweep else "Shipped model", process_birth=None
    )
    shutil.rmtree(shipped.folder, ignore_errors=True)
    runs.save(shipped)
    for name in files:
        shutil.copyfile(done.folder / name, shipped.folder / name)
    if not done.sweep:
        recommender = trained.read(Catalog.open(SAMPLE), done)
        recommender.index.write(shipped.folder / SHIPPED)
        formats.write(shipped.folder / headline.SHIPPED, headline.measure(recommender))
    print(f"{run_id}: {done.seconds:.0f} s")


def ship_sweep(name: str, device: str) -> None:
    """Run one experiment on the sample's test split, and ship its table."""
    request = requests.sweep(SAMPLE, name, split="test", device=device)
    ship(request, f"{SAMPLE}-{name}", ("results.parquet",))


def main() -> None:
    shipped = [name for name in EXPERIMENTS if name != "folds"]
    parser = argparse.ArgumentParser(description=__doc__)
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--sweeps", action="store_true", help="also redo the charts' experiments")
    scope.add_argument("--only", choices=shipped, help="redo this experiment and nothing else")
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["GARMREC_HOME"] = home
        if options.only:
            ship_sweep(options.only, options.device)
            return
        draw()
        request = requests.training(SAMPLE, device=options.device)
        ship(request, SAMPLE, ("model.json", "weights.safetensors", "curves.json"))
        for name in shipped if options.sweeps else ():
            ship_sweep(name, options.device)


if __name__ == "__main__":
    main()
