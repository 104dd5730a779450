"""A comparison of two methods, in pictures."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from garmrec.catalog.catalog import Catalog
from garmrec.evaluation import case_table, comparison, mistakes
from garmrec.evaluation.comparison import Comparison, Paired
from garmrec.evaluation.held_out import Cases
from garmrec.recommender.method import Scorer
from garmrec.report import html, metric_names, pictures, verdicts


class Names(NamedTuple):
    """What to call the two methods."""

    first: str
    second: str


def verdict(figures: list[Paired], names: Names, *, foot: str, remark: str = "") -> Markup:
    """Each headline metric's two figures, their difference, and what that allows one to say.

    Args:
        figures: The metrics.
        names: What to call the methods.
        foot: What the figures were measured on.
        remark: A further line, such as how many flagged outfits each method shows.
    """
    gaps = [figure.difference for figure in figures]
    return html.render(
        "verdict",
        names=names,
        summary=verdicts.summary(figures),
        figures=figures,
        meaning=metric_names.meaning,
        sentence=verdicts.sentence,
        finding=comparison.finding,
        place=_axis([edge for gap in gaps for edge in (gap.value, gap.low or 0, gap.high or 0)]),
        of_best_rule=verdicts.of_best_rule,
        foot=foot,
        remark=remark,
    )


def basis(held: Cases, *methods: Scorer) -> str:
    """What the figures were measured on, and what they cannot show."""
    whose = "each user's own profile" if held.personal else "no profile"
    said = [f"Both are asked about the same held-out tops, with {whose}.", held.described()]
    if held.is_large and held.is_sample:
        said.append(f"The figures are from a random {len(held.pairs):,} of the rest.")
    elif held.is_large:
        said.append(f"Outfits are listed for a random {len(held.searched.pairs):,} of the rest.")
    if len({method.learned_splits for method in methods}) > 1:
        said.append("One of the two has learned from the valid split too.")
    said += dict.fromkeys(method.caveat for method in methods if method.caveat)
    if held.catalog.manifest.drawn:
        said.append("These garments are drawn: no evidence of real quality.")
    return " ".join(said)


def differing_settings(first: Scorer, second: Scorer) -> str:
    """The settings in which two trained runs differ, in a sentence."""
    ours, theirs = first.settings, second.settings
    if not (ours and theirs):
        return ""
    differing = [f"{n} {ours[n]} against {theirs[n]}" for n in ours if ours[n] != theirs[n]]
    return f"Settings that differ: {'; '.join(differing) or 'none'}."


def slices(found: pd.DataFrame, shown: slice) -> Markup:
    """Some of the slices' differences. Each is a button that asks for its cases."""
    rows = found.iloc[shown]
    return html.render(
        "slice_differences",
        rows=list(rows.itertuples()),
        points=verdicts.points,
        place=_axis([*rows["low"], *rows["high"]]),
    )


def slices_summary(found: pd.DataFrame) -> str:
    """How many slices differ by more than chance."""
    if found.empty:
        return "No slice has enough cases for an interval."
    sure = (found["finding"] != "too close").sum()
    return (
        f"{sure or 'None'} of the {len(found)} slices {'differs' if sure == 1 else 'differ'} by "
        "more than chance would give among so many. The intervals are widened to allow for that."
    )


def spread(catalog: Catalog, compared: Comparison, names: Names) -> Markup:
    """Exposure and variety under each method, and the bottoms that each shows most."""
    most_shown = []
    for tables in (compared.ours, compared.theirs):
        shares = mistakes.most_shown(tables["outfits"], case_table.SHOWN, 5)
        most_shown.append(list(zip(pictures.items(catalog, [*shares.index]), shares, strict=True)))
    return html.render(
        "spread",
        names=names,
        figures=compared.figures(comparison.SPREAD),
        meaning=metric_names.meaning,
        most_shown=most_shown,
    )


def _axis(values: list[float]) -> Callable[[float], float]:
    """From a difference to its place in percent, on an axis that has zero in the middle."""
    reach = 1.05 * max(map(abs, [*values, 0.01]))
    return lambda value: round(50 + 50 * value / reach, 1)
