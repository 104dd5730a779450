"""The commands that ask a method, score it, and list what there is to ask about."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO

from cyclopts import Parameter, Token, validators

from garmrec import progress
from garmrec.api import answers as api
from garmrec.api import listing
from garmrec.api.runs import list_runs
from garmrec.cli import printing
from garmrec.cli.options import Json, Options, command
from garmrec.errors import GarmrecError, PhotoError
from garmrec.query import Query
from garmrec.workspace import SAMPLE
lazy from garmrec.evaluation import comparison, held_out, protocol
lazy from garmrec.evaluation.intervals import Scores
lazy from garmrec.jobs import outside_runs
lazy from garmrec.recommender import opening
lazy from garmrec.recommender.answer import Garment
lazy from garmrec.recommender.method import Answer
lazy from garmrec.report import board, export, verdicts
lazy from garmrec.workspace import catalogs, runs

_STARTS = ("top", "image", "bottom", "shoes")
_RANKING = Parameter(
    name="--set", help="A ranking setting. ranking.outfits=fhn scores by the FHN alone."
)


def _by_option(hint: Any, tokens: Sequence[Token]) -> list[Options]:
    """The four options fill one list, which keeps the order in which they were typed."""
    return [{str(token.keyword).removeprefix("--"): token.value} for token in tokens]


Starts = Annotated[
    list[Any] | None,
    Parameter(
        name=[f"--{name}" for name in _STARTS],
        converter=_by_option,
        metavar="ID_OR_FILE",
        help="An item or a photo to start from. Repeat for more questions.",
    ),
]


@command(
    "serve",
    api.serve,
    browser=Parameter(negative="--no-browser"),
    port=Parameter(validator=validators.Number(gt=0, lt=65536)),
)
def serve(options: Options) -> None:
    """Open the app."""
    api.serve(**options)


@command("recommend", api.recommend, Query.of, without=_STARTS, settings=_RANKING)
def recommend(options: Options, *, starts: Starts = None, json: Json = False) -> None:
    """Recommend bottoms and outfits."""
    if options["all"] or options["out"]:
        if not (options["all"] and options["out"]):
            raise GarmrecError("--all and --out FILE go together.")
        if starts or options["html"]:
            raise GarmrecError("--all answers for every top, so give no garment and no --html.")
        _write_all(options, json=json)
    elif starts:
        _answer_each(starts, options, json=json)
    else:
        raise GarmrecError(
            "Give a top with --top ID or --image FILE. `garmrec list tops` shows the ids."
        )


@command("add-run", api.add_run, without=["predictions"])
def add_run(
    options: Options,
    file: Annotated[
        str,
        Parameter(help="A table with top, rank and bottom, and optionally shoes, score and user."),
    ],
    *,
    json: Json = False,
) -> None:
    """Make a run of another recommender's predictions, and print its id."""
    with progress.terminal() as bar:
        run = api.add_run(**options, predictions=file, progress=bar)
    summary = run.predictions or {}
    if json:
        printing.json_lines([{"id": run.id, **summary}])
        return
    for line in outside_runs.described(run):
        print(printing.plain(line), file=sys.stderr)
    print(run.id)


@command("evaluate", api.evaluate, settings=_RANKING)
def evaluate(options: Options, *, json: Json = False) -> None:
    with progress.terminal() as bar:
        scores = api.evaluate(**options, progress=bar)
        method = opening.shared(options["catalog"], options["run"])
        cases = protocol.described(method, options["split"], full=options["full"])
    rows = [score._asdict() for score in scores]
    if json:
        printing.json_lines(rows)
        print(cases, file=sys.stderr)
    else:
        printing.scores(rows)
        print(f"{cases} Brackets are 95% intervals. --json prints every metric.")
    if options["against"]:
        _print_verdict(scores, options, sys.stderr if json else sys.stdout)
    manifest = catalogs.manifest(options["catalog"])
    if manifest.drawn:
        print(
            "These garments are drawn and their users simulated: no evidence of real quality.",
            file=sys.stderr,
        )
    if not manifest.has_photos:
        print("This catalog has ids only. It cannot show pictures.", file=sys.stderr)


def _print_verdict(scores: Scores, options: Options, file: TextIO) -> None:
    methods = [
        opening.shared(options["catalog"], run) for run in (options["run"], options["against"])
    ]
    figures = comparison.paired(scores, protocol.name_of_other(methods[1]))
    ours, theirs = map(printing.plain, board.short_names(methods))
    changed = ", with the changed ranking," if options["settings"] else ""
    if not figures:
        print(f"\n{ours} and {theirs} have no measure in common.", file=file)
        return
    between, after = verdicts.summary(figures)
    print(f"\n“{ours}”{changed} {between} “{theirs}” {after}", file=file)
    held = held_out.of(methods[0], options["split"])
    if warning := verdicts.missing_lists(held, verdicts.Names(ours, theirs), methods):
        print(warning, file=file)
    for figure in figures:
        print(f"- {verdicts.line(figure)}", file=file)


@command("list")
def list_(
    options: Options,
    what: Literal["catalogs", "tops", "items", "outfits", "users", "runs", "baselines"],
    *,
    catalog: str | None = None,
    json: Json = False,
) -> None:
    """List what the workspace holds."""
    of_a_catalog = {
        "tops": listing.list_tops,
        "items": listing.list_items,
        "outfits": listing.list_outfits,
        "users": listing.list_users,
        "baselines": listing.list_baselines,
    }
    with progress.terminal():
        if what == "catalogs":
            rows, problems = listing.list_catalogs(), catalogs.unreadable()
        elif what == "runs":
            rows, problems = list_runs(catalog), runs.unreadable()
        else:
            rows, problems = of_a_catalog[what](catalog or SAMPLE), []
    (printing.json_lines if json else printing.table)(rows)
    for problem in problems:
        print(printing.plain(f"Not listed: {problem}"), file=sys.stderr)


def _write_all(options: Options, *, json: bool) -> None:
    with progress.terminal() as bar:
        table = api.recommend(**options, progress=bar)
    written = {"file": options["out"], "tops": table["top"].nunique(), "outfits": len(table)}  # type: ignore[index, arg-type]
    if json:
        printing.json_lines([written])
    else:
        words = "Wrote {outfits:,} outfits for {tops:,} tops to {file}."
        print(printing.plain(words.format(**written)))


def _answer_each(starts: list[Options], options: Options, *, json: bool) -> None:
    """Every question is answered before anything is printed."""
    catalog, run, html, *_ = map(options.pop, ("catalog", "run", "html", "all", "out"))
    answers = []
    with progress.terminal() as bar:
        method = api.load(catalog, run=run, progress=bar)
        for start in starts:
            try:
                answers.append(method.answer(Query.of(**start, **options)))
            except PhotoError as error:
                raise PhotoError(f"{printing.plain(start['image'])}: {error}") from error
            bar("Answering", len(answers), len(starts))
    for answer in answers:
        if answer.start.looks_like != answer.start.slot:
            _warn_of_its_looks(answer.start)
        if json:
            printing.json_lines([answer.to_json()])
        else:
            _print(answer)
    if html:
        export.write_page(answers, Path(html))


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
