"""garmrec recommend and garmrec add-run"""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from garmrec import api, progress
from garmrec.cli import commands, printing
from garmrec.errors import GarmrecError, PhotoError
lazy from garmrec.jobs import outside_runs
lazy from garmrec.recommender.answer import Answer, Garment
lazy from garmrec.recommender.limits import Limits
lazy from garmrec.recommender.method import Method
lazy from garmrec.report import export

#: The options that may be repeated, and whose values may name a slot.
_FILTERS = {
    "category": "only bottoms of this category; shoes:Boots names another slot, in any filter",
    "colour": "only bottoms of this colour",
    "group": "only pieces of this group",
    "not_category": "no piece of this category",
    "not_colour": "no piece of this colour",
    "not_group": "no piece of this group",
    "min_price": "the least that each recommended piece may cost",
    "max_price": "the most that each recommended piece may cost",
}
_LIMITS = ("pin_bottom", "pin_shoes", *_FILTERS, "audience", "out_of_stock", "mix_audiences")


def limit_options(add: Any) -> None:
    """The options that narrow an answer."""
    for flag in ("pin-bottom", "pin-shoes"):
        add(f"--{flag}", metavar="ID")
    for name, about in _FILTERS.items():
        add(f"--{name.replace('_', '-')}", action="append", default=[], metavar="VALUE", help=about)
    add("--audience", help="only pieces that suit women, men or kids")
    add("--out-of-stock", action="store_true", help="also recommend what is out of stock")
    add("--mix-audiences", action="store_true", help="let an outfit mix women's, men's and kids'")


def recommend(options: Namespace) -> None:
    if options.all or options.out:
        _write_all(options)
    elif options.queries:
        _answer_each(options)
    else:
        raise GarmrecError(
            "Give a top with --top ID or --image FILE. `garmrec list tops` shows the ids."
        )


def add_run(options: Namespace) -> None:
    """Only the run's id goes to standard output, so that a script can take it."""
    with progress.terminal() as bar:
        run = api.add_run(
            options.catalog,
            options.file,
            name=options.name,
            encoding=options.encoding,
            progress=bar,
        )
    summary = run.predictions or {}
    if options.json:
        printing.json_lines([{"id": run.id, **summary}])
        return
    for line in outside_runs.described(run):
        print(printing.plain(line), file=sys.stderr)
    print(run.id)


def _limits(options: Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in _LIMITS}


def _write_all(options: Namespace) -> None:
    if not (options.all and options.out):
        raise GarmrecError("--all and --out FILE go together.")
    if options.queries or options.html:
        raise GarmrecError("--all answers for every top, so give no garment and no --html.")
    with progress.terminal() as bar:
        table = api.recommend(
            all=True,
            out=options.out,
            catalog=options.catalog,
            user=options.user,
            run=options.run,
            k=options.k,
            **_limits(options),
            settings=commands.settings_of(options),
            progress=bar,
        )
    written = {"file": options.out, "tops": table["top"].nunique(), "outfits": len(table)}  # type: ignore[index, arg-type]
    if options.json:
        printing.json_lines([written])
    else:
        print(
            printing.plain(
                "Wrote {outfits:,} outfits for {tops:,} tops to {file}.".format(**written)
            )
        )


def _answer_each(options: Namespace) -> None:
    """Every query is checked before anything is printed."""
    with progress.terminal() as bar:
        method = api.load(options.catalog, run=options.run, progress=bar)
        method = method.ranked_by(commands.settings_of(options))
        starts = []
        for flag, value in options.queries:
            starts.append(_start(method, flag, value))
            bar("Reading the queries", len(starts), len(options.queries))
    limits = Limits.of(**_limits(options))
    answers = []
    for start in starts:
        answer = method.recommend(start, options.user, k=options.k, limits=limits)
        if start.looks_like != start.slot:
            _warn_of_its_looks(start)
        if options.json:
            printing.json_lines([answer.to_json()])
        else:
            _print(answer)
        if options.html:
            answers.append(answer)
    if options.html:
        export.write_page(answers, Path(options.html))


def _start(method: Method, flag: str, value: str) -> Garment:
    try:
        return method.photo(value) if flag == "image" else method.item(value, flag)  # type: ignore[arg-type]
    except PhotoError as error:
        raise PhotoError(f"{printing.plain(value)}: {error}") from error


def _warn_of_its_looks(start: Garment) -> None:
    seems = "seems to show no garment"
    if start.looks_like:
        seems = f"looks like {start.looks_like}, not a top"
    print(printing.plain(f"{start.name} {seems}. It is taken as a top."), file=sys.stderr)


def _print(answer: Answer) -> None:
    catalog = answer.method.catalog

    def named(row: int) -> str:
        if row < 0:
            return answer.start.name
        return f"{catalog.ids[row]} {catalog.items['text'].iat[row]}"

    drawn = " (drawn sample)" if catalog.manifest.drawn else ""
    print(printing.plain(f"Outfits for {named(answer.start.row)}{drawn}"))
    printing.table(
        [
            {
                "#": rank,
                **{s: named(row) for s, row in outfit.rows.items() if s != answer.start.slot},
                **{n: f"{value:.2f}" for n, value in outfit.scores().items() if value is not None},
                **({"total": answer.price(outfit)} if catalog.has_prices else {}),
            }
            for rank, outfit in enumerate(answer.outfits, 1)
        ]
    )
    if answer.nearest:
        print("\nBottoms, reordered")
        printing.table(
            [
                {"#": b.rank, "bottom": named(b.row), "score": f"{b.score:.2f}", "was": b.pool_rank}
                for b in answer.ranked
            ]
        )
    print()
