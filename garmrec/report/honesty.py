"""How good a method is known to be, always beside the best simple rule on the same cases."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import pandas as pd

from garmrec.evaluation import case_table, headline, mistakes
from garmrec.evaluation.held_out import Cases, NothingHeldOutError
from garmrec.recommender.answer import UPLOADED
from garmrec.recommender.baselines import BASELINES
from garmrec.recommender.method import Answer

_DRAWN = "These garments are drawn and the profiles simulated: no evidence of real quality."
_BORROWED = (
    "This run was made on other outfits than this catalog's. How good it is here is unknown."
)


def footer(answer: Answer) -> str:
    """The held-out figures of the rows that this answer shows, or why there are none."""
    method, catalog = answer.method, answer.method.catalog
    if method.fingerprint != catalog.fingerprint:
        return _BORROWED
    if method.stages is None:  # a finished list is measured at once
        with suppress(NothingHeldOutError):
            headline.measure(method)
    if answer.start.slot != "top":
        measured = "Only outfits that start from a top have been measured."
    elif figures := headline.stored(method):
        measured = _measured(answer, figures)
    else:
        measured = "The Errors page measures how good this model is."
    return f"{_DRAWN} {measured}" if catalog.manifest.drawn else measured


def _measured(answer: Answer, figures: headline.Headline) -> str:
    def rate(metric: str) -> str:
        return f"{figures[metric]['value']:.0%}"

    def trivial(metric: str) -> str:
        return f"{figures[metric]['trivial']:.0%}"

    method, catalog = answer.method, answer.method.catalog
    outfits, shoes = "outfit_recall@10", "shoes_recall@10"
    whose = "with each user's profile" if catalog.has_real_users else "with no profile"
    text = (
        f"On {figures[outfits]['cases']:,} held-out pairs, {whose} and no filter, the ten outfits "
        f"held the bottom really worn {rate(outfits)} of the time "
        f"(best simple rule: {trivial(outfits)})"
    )
    if shoes in figures:
        text += (
            f", and the shoes {rate(shoes)} of {figures[shoes]['cases']:,} times ({trivial(shoes)})"
        )
    text += "."
    if method.stages:
        text += f" The ten best bottoms held it {rate('recall@10')} of the time."
        if answer.start.row == UPLOADED and method.stages.model.metadata.groups:
            text += (
                " Those tops' groups were known; a photo's is guessed, so it does a little worse."
            )
    if method.caveat:
        text += f" {method.caveat}"
    if catalog.sources is None:
        text += " Some of those pairs may overlap training, until the catalog is imported again."
    return text


#: By measure, a label and what it means.
_MEASURES = {
    "exact": ("Exact bottom found (Recall@10)", "How often the ten hold the exact bottom."),
    "shoes": ("Exact shoes found", "How often the ten outfits hold the exact shoes."),
    "hit in five": (
        "Right kind in five (Accuracy@5)",
        "How often the first five hold a bottom of its category and colour.",
    ),
    "hit": (
        "Right kind in ten (Accuracy@10)",
        "How often the ten hold a bottom of its category and colour.",
    ),
}


class Figure(NamedTuple):
    """A rate and its best baseline's, as text."""

    label: str
    value: str
    beside: str | None
    meaning: str


def beside_best_rule(held: Cases, row: case_table.Row, table: pd.DataFrame) -> list[Figure]:
    """`table` holds some lines of the table of cases of `held` for this row of the board."""
    found = []
    for measure, (label, meaning) in _MEASURES.items():
        if measure == "shoes" and "shoes hits" not in table:
            continue
        counts = mistakes.counted(table, measure)
        if not (total := counts["cases"].sum()):
            found.append(Figure(label, "–", None, meaning))
            continue
        rates = {
            name: mistakes.counted(own.loc[table.index], measure)["hits"].sum() / total
            for name, own in _baseline_hits(held, row).items()
        }
        best = max(rates, key=rates.__getitem__)
        meaning += (
            f" Of {total:,} cases. The best simple rule on them is {BASELINES[best].description}."
        )
        value = f"{counts['hits'].sum() / total:.1%}"
        found.append(Figure(label, value, f"Simple rule {rates[best]:.1%}", meaning))
    return found


@lru_cache(4)
def _baseline_hits(held: Cases, row: case_table.Row) -> dict[str, pd.DataFrame]:
    """Of each baseline's table, the columns that count hits."""
    counting = [*(_MEASURES.keys() - {"shoes"}), "shoes cases", "shoes hits"]
    return {own.name: case_table.table(own, held, row).filter(counting) for own in held.baselines}
