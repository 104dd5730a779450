"""The command line's verbs, in Python. Heavy libraries load only when a verb needs them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

lazy import pandas as pd

from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.workspace import SAMPLE, catalogs, runs
lazy from garmrec.catalog.importers.options import Choices
lazy from garmrec.evaluation import protocol, uploads
lazy from garmrec.evaluation.intervals import Scores
lazy from garmrec.jobs import catalogs as importing
lazy from garmrec.jobs import control, getting, outside_runs, placement, requests, undoing
lazy from garmrec.jobs.doctor import Finding, examine
lazy from garmrec.jobs.getting import Job
lazy from garmrec.jobs.outside_runs import Source
lazy from garmrec.jobs.packs import packing, unpacking
lazy from garmrec.jobs.packs.packing import Packed
lazy from garmrec.jobs.packs.unpacking import Unpacked
lazy from garmrec.recommender import opening
lazy from garmrec.recommender.answer import Answer
lazy from garmrec.recommender.limits import Limits
lazy from garmrec.recommender.method import Method
lazy from garmrec.report import all_outfits, export
lazy from garmrec.slots import Slot
lazy from garmrec.ui import server


def import_catalog(
    source: str | Path,
    name: str,
    *,
    format: str | None = None,
    replace: bool = False,
    add: bool = False,
    borrow: str | None = None,
    encoding: str | None = None,
    variant: str | None = None,
    columns: dict[str, str] | None = None,
    slots: dict[str, str] | None = None,
    site: str = "",
    max_gb: float = 50,
    dry_run: bool = False,
    progress: Progress = silent,
) -> catalogs.Manifest:
    """Make a catalog of a folder, a table, an archive or a URL.

    Args:
        source: Its path or address.
        name: What to call the catalog.
        format: The layout, such as `shopify` or `photos`. By default it is detected.
        replace: Put the source in the place of the catalog of that name.
        add: Add the source's items to the catalog of that name, or correct them.
        borrow: The catalog whose model to show it with. By default, a source without outfits
            borrows the newest model that was trained on photos.
        encoding: That of the tables. By default it is detected.
        variant: Which part of a public data set.
        columns: Headers by role for a table of products, such as `{"image": "Foto"}`.
        slots: Slots by product type, such as `{"Overshirts": "top", "Capes": "none"}`.
        site: The shop's address, from which the links of its products are made.
        max_gb: The most to download or unpack.
        dry_run: Report, but store nothing.
        progress: Is called with a label, the work done and the total.

    Returns:
        The manifest. Its `counts` say what was kept, and its `report` what was skipped or changed.
    """
    target = importing.Target(name, replace, add, borrow)
    target.check()
    choices = Choices(
        format=format,
        encoding=encoding,
        variant=variant,
        columns=columns or {},
        slots=slots or {},
        site=site,
        max_gigabytes=max_gb,
    )
    with importing.staged(source, choices, progress) as contents:
        return importing.foresee(contents, target) if dry_run else importing.store(contents, target)


def get(
    data_set: str,
    *,
    source: str | Path | None = None,
    name: str | None = None,
    preset: str | None = None,
    epochs: int | None = None,
    settings: dict[str, Any] | None = None,
    device: str | None = None,
    detach: bool = False,
    progress: Progress = silent,
) -> Job:
    """Download a public data set from its publisher, import it, and train on it.

    Calling it again resumes a job that failed or was cancelled, with the options that it had.

    Args:
        data_set: `mango`.
        source: Another address of its archive, or the path of a copy.
        name: What to call the catalog. By default, as the data set.
        preset: As for `train`, like `epochs`, `settings` and `device`.
        detach: Return at once. `cancel("mango")` stops the job.
        progress: Is called with a label, the work done and the total, which is 0 if unknown.

    Returns:
        The job, with its `state`, the name of its `catalog` and the id of its `run`.
    """
    request = getting.request(
        data_set,
        source=source,
        catalog=name,
        preset=preset,
        changes=_changes(epochs, settings),
        device=device,
    )
    job = getting.start(request)
    try:
        return job if detach else getting.wait(job.data_set, progress)
    except KeyboardInterrupt:
        getting.cancel(job.data_set)
        raise


def delete_catalog(name: str) -> None:
    """Remove a catalog with its runs and profiles. `undo` brings the last one back."""
    undoing.delete_catalog(name)


def undo(catalog: str | None = None) -> catalogs.Manifest:
    """Take back the last replace or delete of a catalog, or of any. Returns it as it is now."""
    return undoing.undo(undoing.latest(catalog))


def train(
    catalog: str,
    *,
    preset: str = "default",
    epochs: int | None = None,
    settings: dict[str, Any] | None = None,
    models: Sequence[str] | None = None,
    device: str = "auto",
    gpus: int | None = None,
    on: str = "local",
    partition: str | None = None,
    time: str | int | None = None,
    cpus: int | None = None,
    name: str | None = None,
    activate: bool = False,
    detach: bool = False,
    progress: Progress = silent,
) -> runs.Run:
    """Train a catalog's models in a process of its own, and return the run.

    Args:
        catalog: The catalog's name.
        preset: A named set of settings: `default`, `quick`, `paper`, `paper-alexnet` or `finetune`.
        epochs: How many passes each model makes. By default, the preset's.
        settings: Changes to the preset, such as `{"fhn.bits": 64}`.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        gpus: How many GPUs train together. With the device `cpu`, how many processes.
        on: `local`, or `slurm` to send the run to the cluster.
        partition: Slurm's partition. Like `gpus` and `time`, it is remembered for the next job.
        time: Slurm's time limit, in minutes or as text such as `"4h"`.
        cpus: The cores that Slurm gives to each process.
        models: Train only these, such as `["fhn"]`, and copy the others from the run on show.
        name: What to call the run. By default, the preset's name.
        activate: Put the run on show when it is done. A catalog's first model goes on show anyway.
        detach: Return at once, and leave the run going.
        progress: Is called with a label, the work done and the total.
    """
    request = requests.training(
        catalog,
        preset=preset,
        changes=_changes(epochs, settings),
        models=models,
        device=device,
        resources=placement.Resources(gpus, on, partition, time, cpus),
        name=name,
        activate=activate,
    )
    return _followed(control.start(request), detach, progress)


def sweep(
    catalog: str,
    name: str,
    *,
    preset: str = "default",
    epochs: int | None = None,
    settings: dict[str, Any] | None = None,
    device: str = "auto",
    gpus: int | None = None,
    on: str = "local",
    partition: str | None = None,
    time: str | int | None = None,
    cpus: int | None = None,
    split: str = "valid",
    seeds: int | None = None,
    detach: bool = False,
    progress: Progress = silent,
) -> runs.Run:
    """Run an experiment in a process of its own, and return the run.

    Args:
        catalog: The catalog's name.
        name: The experiment, such as `bits` or `memory`.
        preset: A named set of settings: `default`, `quick`, `paper`, `paper-alexnet` or `finetune`.
        epochs: How many passes each model makes. By default, the preset's.
        settings: Changes to the preset, such as `{"fhn.bits": 64}`.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        gpus: How many variants train side by side, on a GPU each. On Slurm, in each array task.
        on: `local`, or `slurm` for a job array. `partition`, `time` and `cpus` are as for `train`.
        split: The split that the variants are judged on, `valid` or `test`.
        seeds: How often each variant is trained. By default, the experiment's own number.
        detach: Return at once, and leave the run going.
        progress: Is called with a label, the work done and the total.
    """
    request = requests.sweep(
        catalog,
        name,
        preset=preset,
        changes=_changes(epochs, settings),
        device=device,
        resources=placement.Resources(gpus, on, partition, time, cpus),
        split=split,
        seeds=seeds,
    )
    return _followed(control.start(request), detach, progress)


def doctor(*, progress: Progress = silent) -> list[Finding]:
    """Train a tiny model on each device in this process, and say why any cannot be used.

    Args:
        progress: Is called with a label, the work done and the total.

    Returns:
        A finding for each device. Its `problem` is empty if the device trained and answered.
    """
    return examine(progress)


def resume(
    run: str,
    *,
    partition: str | None = None,
    time: str | int | None = None,
    cpus: int | None = None,
    detach: bool = False,
    progress: Progress = silent,
) -> runs.Run:
    """Go on with a failed or cancelled run from its last epoch.

    Args:
        run: The run's id.
        partition: For a run on Slurm, another partition. `time` and `cpus` can be changed too.
        detach: Return at once, and leave the run going.
        progress: Is called with a label, the work done and the total.
    """
    resources = placement.Resources(partition=partition, time=time, cpus=cpus)
    return _followed(control.resume(run, resources=resources), detach, progress)


def cancel(run: str) -> runs.Run | Job:
    """End a queued or running run or, given a data set's name, the job that gets it."""
    return getting.cancel(run) if run in getting.DATA_SETS else control.cancel(run)


def activate(run: str) -> None:
    """Put a finished run on show, so that its catalog opens with it."""
    runs.activate(run)


def add_run(
    catalog: str,
    predictions: Source,
    *,
    name: str | None = None,
    encoding: str | None = None,
    progress: Progress = silent,
) -> runs.Run:
    """Make a run of another recommender's predictions.

    Args:
        catalog: The catalog whose ids the predictions use.
        predictions: A file or a data frame with the columns `top`, `rank` and `bottom`, and
            optionally `shoes`, `score` and `user`. Or a function, which is called here and now
            with each top's id and, if it takes one, a user's id or None. It returns outfits, best
            first: each a bottom's id, a tuple `(bottom, shoes)`, or a dict that may add `score`.
        name: What to call the run. By default, the name of the file or the function.
        encoding: That of a text file. By default it is detected.
        progress: Is called with a label, the work done and the total.

    Returns:
        The run. Its `predictions` say what was kept and left out, and which tops have no list.
    """
    return outside_runs.add(catalog, predictions, name=name, encoding=encoding, progress=progress)


def pack(
    catalog: str, *, out: str | Path, run: str | None = None, progress: Progress = silent
) -> Packed:
    """Write a catalog with its finished runs, profiles, cases and flags as one file.

    Args:
        catalog: The catalog's name.
        out: The file to write. An earlier pack is written over, and any other file is not.
        run: The id of a run to pack alone, without the catalog.
        progress: Is called with a label, the work done and the total.

    Returns:
        What went into the pack. Its `notes` say what stayed behind.
    """
    return packing.pack(catalog, Path(out).expanduser(), run_id=run, progress=progress)


def unpack(
    file: str | Path, *, name: str | None = None, max_gb: float = 50, progress: Progress = silent
) -> Unpacked:
    """Add what this workspace lacks of a pack. Nothing is overwritten.

    Args:
        file: What `pack` wrote.
        name: What to call the pack's catalog or, for a run alone, the catalog that it joins. By
            default, the name in the pack, or the catalog that has the same data.
        max_gb: The most that the pack may unpack to.
        progress: Is called with a label, the work done and the total.

    Returns:
        The catalog's name, the ids that the pack's runs have here, and what was added.
    """
    path = Path(file).expanduser()
    return unpacking.unpack(path, name=name, max_gigabytes=max_gb, progress=progress)


def load(catalog: str = SAMPLE, *, run: str | None = None, progress: Progress = silent) -> Method:
    """A catalog's recommender. It is loaded once, and again when the catalog changes.

    Args:
        catalog: The catalog's name.
        run: A run's id, or the name of a baseline. By default, the run on show.
        progress: Is called with a label, the work done and the total.
    """
    return opening.shared(catalog, run, progress)


def recommend(
    *,
    top: str | None = None,
    image: bytes | str | Path | None = None,
    bottom: str | None = None,
    shoes: str | None = None,
    all: bool = False,
    catalog: str = SAMPLE,
    user: str | None = None,
    run: str | None = None,
    k: int = 10,
    pin_bottom: str | None = None,
    pin_shoes: str | None = None,
    category: str | Sequence[str] = (),
    colour: str | Sequence[str] = (),
    group: str | Sequence[str] = (),
    not_category: str | Sequence[str] = (),
    not_colour: str | Sequence[str] = (),
    not_group: str | Sequence[str] = (),
    min_price: float | str | Sequence[str] | None = None,
    max_price: float | str | Sequence[str] | None = None,
    audience: str | None = None,
    out_of_stock: bool = False,
    mix_audiences: bool = False,
    settings: dict[str, Any] | None = None,
    html: str | Path | None = None,
    out: str | Path | None = None,
    progress: Progress = silent,
) -> Answer | pd.DataFrame:
    """Recommend outfits. Give exactly one of `top`, `image`, `bottom`, `shoes` and `all`.

    A filter's value may name the one slot that it is for, as in `"shoes:Boots"` or `"shoes:80"`.

    Args:
        top: The id of a top to start from.
        image: A photo of a top, as bytes or a path.
        bottom: The id of a bottom to start from.
        shoes: The id of shoes to start from.
        all: Answer for every top of the catalog.
        catalog: The catalog's name.
        user: The id of a user or of a profile. By default, nobody's taste is followed.
        run: A run's id, or the name of a baseline. By default, the run on show.
        k: The length of each list, up to 100.
        pin_bottom: The id of a bottom that every outfit must have.
        pin_shoes: The id of shoes that every outfit must have.
        category: Allow only bottoms of this category, or of these.
        colour: Allow only bottoms of this colour, or of these.
        group: Allow only pieces of this group, or of these.
        not_category: Allow no piece of this category, or of these.
        not_colour: Allow no piece of this colour, or of these.
        not_group: Allow no piece of this group, or of these.
        min_price: The least that each recommended piece may cost.
        max_price: The most. A piece without a price fails either limit.
        audience: Allow only pieces that suit `women`, `men` or `kids`.
        out_of_stock: Allow what is out of stock.
        mix_audiences: Allow pieces for different audiences in one outfit.
        settings: Ranking settings for this question, such as `{"ranking.popularity": 0.5}`.
        html: Also write the board to this file.
        out: With `all`, also write the table to this `.csv` or `.parquet` file.
        progress: Is called with a label, the work done and the total.

    Returns:
        An `Answer` with every stage's result. With `all`, a data frame of every top's outfits.
    """
    ids: dict[Slot, str | None] = {"top": top, "bottom": bottom, "shoes": shoes}
    given = {slot: str(item) for slot, item in ids.items() if item is not None}
    if len(given) + (image is not None) + all != 1:
        raise GarmrecError("Give exactly one of top, image, bottom, shoes and all.")
    if (out and not all) or (html and all):
        raise GarmrecError("`out` is for all tops at once, and `html` for one garment.")
    if out:
        all_outfits.check_path(Path(out))
    method = load(catalog, run=run, progress=progress).ranked_by(settings or {})
    limits = Limits.of(
        pin_bottom,
        pin_shoes,
        category,
        colour,
        group=group,
        not_category=not_category,
        not_colour=not_colour,
        not_group=not_group,
        min_price=min_price,
        max_price=max_price,
        audience=audience,
        out_of_stock=out_of_stock,
        mix_audiences=mix_audiences,
    )
    if all:
        table = all_outfits.table(method, user, k=k, limits=limits, progress=progress)
        if out:
            all_outfits.write(table, Path(out))
        return table
    if image is None:
        ((slot, item),) = given.items()
        start = method.item(item, slot)
    else:
        start = method.photo(image)
    answer = method.recommend(start, user, k=k, limits=limits)
    if html:
        export.write_page([answer], Path(html))
    return answer


def evaluate(
    catalog: str,
    *,
    run: str | None = None,
    split: str = "test",
    against: str | None = None,
    photos: bool = False,
    full: bool = False,
    settings: dict[str, Any] | None = None,
    progress: Progress = silent,
) -> Scores:
    """Score a run on held-out outfits, beside the baselines.

    Args:
        catalog: The catalog's name.
        run: A run's id, or the name of a baseline. By default, the run on show.
        split: `test` or `valid`. Choose settings on valid.
        against: Another run or a baseline. The method `difference` is this run less that one.
        photos: Also give the held-out tops as uploads, clean and on clutter.
        full: In a large catalog, score every pair where a sample is scored by default, and add
            the ablations of the outfits. Each score's `cases` says how many it is of.
        settings: Ranking settings for `run`, such as `{"ranking.popularity": 0.5}`.
        progress: Is called with a label, the work done and the total.

    Returns:
        A list of scores, with `to_frame()`. The evaluated run's method is `garmrec`.
    """
    method = load(catalog, run=run, progress=progress).ranked_by(settings or {})
    other = load(catalog, run=against, progress=progress) if against else None
    scores = protocol.evaluate(method, split=split, against=other, full=full, progress=progress)
    if photos:
        scores += uploads.evaluate(method, split=split, progress=progress)
    return scores


def serve(
    *,
    port: int | None = None,
    browser: bool = True,
    share: bool = False,
    address: str | None = None,
    public_url: str | None = None,
) -> None:
    """Run the app until it is stopped.

    Args:
        port: By default 8501, or the next free one.
        browser: Open the app in the web browser.
        share: Let guests in from the network, behind a secret.
        address: With `share`, the address to listen on. By default, all of them.
        public_url: Where a proxy shows the app. It then asks for a secret, as with `share`.
    """
    server.serve(port=port, browser=browser, share=share, address=address, public_url=public_url)


def _changes(epochs: int | None, settings: dict[str, Any] | None) -> dict[str, Any]:
    return ({} if epochs is None else {"epochs": epochs}) | (settings or {})


def _followed(run: runs.Run, detach: bool, progress: Progress) -> runs.Run:
    return run if detach else control.follow(run.id, progress)
