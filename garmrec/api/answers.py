"""Asking a method, and scoring it."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

lazy import pandas as pd

from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.query import Query
from garmrec.workspace import SAMPLE
lazy from garmrec.evaluation import protocol, uploads
lazy from garmrec.evaluation.intervals import Scores
lazy from garmrec.jobs import outside_runs
lazy from garmrec.jobs.outside_runs import Source
lazy from garmrec.recommender import opening
lazy from garmrec.recommender.method import Answer, Method
lazy from garmrec.report import export, spreadsheet
lazy from garmrec.ui import server
lazy from garmrec.workspace import runs


def load(catalog: str = SAMPLE, *, run: str | None = None, progress: Progress = silent) -> Method:
    """A catalog's recommender. It is loaded once, and again when the catalog changes.

    Args:
        catalog: The catalog's name.
        run: A run's id, or the name of a baseline. By default, the run on show.
        progress: Is called with a label, the work done and the total.
    """
    Answer.as_html = _as_board
    return opening.method(catalog, run, progress)


def recommend(
    *,
    catalog: str = SAMPLE,
    run: str | None = None,
    all: bool = False,
    out: str | Path | None = None,
    html: str | Path | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Answer | pd.DataFrame:
    """Recommend bottoms and outfits.

    Args:
        catalog: The catalog's name.
        run: A run's id, or the name of a baseline. By default, the run on show.
        all: Answer for every top of the catalog, and start from no one garment.
        out: With `all`, write the table to this `.csv` or `.parquet` file.
        html: Also write the board to this file.
        progress: Is called with a label, the work done and the total.
        **options: The question, as below.

    Returns:
        An `Answer` with every stage's result. With `all`, a data frame of every top's outfits.
    """
    query = Query.of(**options)
    if query.has_start == all:
        raise GarmrecError("Give exactly one of top, image, bottom, shoes and all.")
    if (out and not all) or (html and all):
        raise GarmrecError("`out` is for all tops at once, and `html` for one garment.")
    if out:
        spreadsheet.check_path(Path(out))
    method = load(catalog, run=run, progress=progress)
    if all:
        table = spreadsheet.of_all_tops(method, query, progress)
        if out:
            spreadsheet.write(table, Path(out))
        return table
    answer = method.answer(query)
    if html:
        export.write_page([answer], Path(html))
    return answer


recommend.__doc__ = f"{recommend.__doc__}\n{Query.of.__doc__}"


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
    method = opening.shared(catalog, run, progress).ranked_by(settings or {})
    other = opening.shared(catalog, against, progress) if against else None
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


def _as_board(answer: Answer) -> str | None:
    """What draws boards is loaded when a notebook first asks for one."""
    return export.for_notebook(answer)
