"""garmrec recommend"""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from garmrec import progress
from garmrec.cli import commands, printing
from garmrec.errors import GarmrecError, PhotoError
from garmrec.store import atomic, catalogs, runs

if TYPE_CHECKING:
    from garmrec.recommender.answer import Answer, Garment
    from garmrec.recommender.recommender import Recommender


def recommend(options: Namespace) -> None:
    """Every query is checked before anything is printed."""
    if not options.queries:
        raise GarmrecError(
            "Give a top with --top ID or --image FILE. `garmrec list tops` shows the ids."
        )
    runs.with_model(catalogs.manifest(options.catalog), options.run)
    with progress.terminal() as bar:
        from garmrec.recommender.answer import Limits
        from garmrec.recommender.recommender import Recommender

        recommender = Recommender.open(options.catalog, run=options.run, progress=bar)
        recommender = recommender.ranked_by(commands.settings_of(options))
        starts = []
        for kind, value in options.queries:
            starts.append(_start(recommender, kind, value))
            bar("Reading the queries", len(starts), len(options.queries))
        for slot in {start.slot for start in starts}:
            recommender.prepare(slot, bar)
    pins = {
        slot: pinned for slot in ("bottom", "shoes") if (pinned := getattr(options, f"pin_{slot}"))
    }
    limits = Limits(pins, {"bottom": options.category}, {"bottom": options.colour})  # type: ignore[arg-type]
    answers = []
    for start in starts:
        answer = recommender.recommend(start, options.user, k=options.k, limits=limits)
        if start.looks_like != start.slot:
            seems = (
                f"looks like {start.looks_like}, not a top"
                if start.looks_like
                else "seems to show no garment"
            )
            print(printing.plain(f"{start.name} {seems}. It is taken as a top."), file=sys.stderr)
        printing.json_lines([answer.to_json()]) if options.json else _print(recommender, answer)
        answers += [answer] * bool(options.html)
    if options.html:
        from garmrec.report import export

        slides = [export.slide(recommender, answer, options.user) for answer in answers]
        atomic.write_bytes(
            Path(options.html), export.page("Outfit recommendations", slides).encode()
        )


def _start(recommender: Recommender, kind: str, value: str) -> Garment:
    try:
        return recommender.photo(value) if kind == "image" else recommender.item(value, kind)  # type: ignore[arg-type]
    except PhotoError as error:
        raise PhotoError(f"{printing.plain(value)}: {error}") from error


def _print(recommender: Recommender, answer: Answer) -> None:
    catalog = recommender.catalog

    def named(row: int) -> str:
        return (
            f"{catalog.ids[row]} {catalog.items['text'].iat[row]}"
            if row >= 0
            else answer.start.name
        )

    print(
        printing.plain(f"Outfits for {named(answer.start.row)}")
        + " (drawn sample)" * catalog.manifest.drawn
    )
    printing.table(
        [
            {
                "#": rank,
                **{s: named(r) for s, r in o.rows.items() if s != answer.start.slot},
                **{n: f"{getattr(o, n):.2f}" for n in ("score", "taste", "match")},
            }
            for rank, o in enumerate(answer.outfits, 1)
        ]
    )
    if answer.pool:
        print("\nBottoms, reordered")
        printing.table(
            [
                {"#": b.rank, "bottom": named(b.row), "score": f"{b.score:.2f}", "was": b.pool_rank}
                for b in answer.ranked
            ]
        )
    print()
