"""Asking a method, and scoring it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

lazy import pandas as pd

from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.workspace import SAMPLE
lazy from garmrec.evaluation import protocol, uploads
lazy from garmrec.evaluation.intervals import Scores
lazy from garmrec.jobs import outside_runs
lazy from garmrec.jobs.outside_runs import Source
lazy from garmrec.recommender import opening
lazy from garmrec.recommender.answer import Answer
lazy from garmrec.recommender.limits import Limits
lazy from garmrec.recommender.method import Method
lazy from garmrec.report import all_outfits, export
lazy from garmrec.slots import Slot
lazy from garmrec.ui import server
lazy from garmrec.workspace import runs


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
    split: Literal["valid", "test"] = "test",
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
