"""The verdict on two methods, in sentences and in pictures. Page and command say the same."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

from garmrec.catalog.catalog import Catalog
from garmrec.evaluation import case_table, comparison, mistakes
from garmrec.evaluation.comparison import Comparison, Paired
from garmrec.evaluation.held_out import Cases
from garmrec.evaluation.intervals import Score
from garmrec.recommender.method import Scorer
from garmrec.report import html, metric_names, pictures


def sentence(figure: Paired) -> str:
    """Whether the first method is better than the second on one metric."""
    return _sentence(figure.difference)


def of_best_rule(figure: Paired) -> str:
    """The same against the best simple rule, unless that is the second method."""
    if figure.lead is None or _is_against_best_rule(figure):
        return ""
    reached = figure.ours.value - figure.lead.value
    verdict = _sentence(figure.lead)
    return f"Against the best simple rule, at {reached:.1%}: {verdict[0].lower()}{verdict[1:]}"


def line(figure: Paired) -> str:
    """The metric, both figures and the verdict."""
    both = f"{figure.ours.value:.1%} against {figure.theirs.value:.1%}"
    what = metric_names.meaning(figure.ours.metric)
    return f"{what}: {both}. {sentence(figure)} {of_best_rule(figure)}".rstrip()


def summary(figures: list[Paired]) -> tuple[str, str]:
    """All the verdicts in short: what stands between the two names, and after them.

    Unless the second method is the best simple rule in every measure, it also says how the first
    does against that rule.
    """
    between, after = _counted([figure.difference for figure in figures])
    leads = [figure.lead for figure in figures if figure.lead]
    if leads and not all(map(_is_against_best_rule, figures)):
        relation, count = _counted(leads)
        after += f" It {relation} the best simple rule {count}"
    return between, after


def points(difference: float) -> str:
    """A difference of two shares in percentage points, with its sign."""
    rounded = round(100 * difference, 1)
    return f"{rounded:+.1f}" if rounded else "0.0"


def _is_against_best_rule(figure: Paired) -> bool:
    return figure.lead is not None and figure.lead[1:] == figure.difference[1:]


def _sentence(gap: Score) -> str:
    cases = f"{gap.cases:,} cases"
    if gap.low is None or gap.high is None:
        return f"Too close to tell: {cases} are too few for an interval."
    interval = f"95% interval {points(gap.low)} to {points(gap.high)}"
    found = comparison.finding(gap.low, gap.high)
    if found == "too close":
        return f"Too close to tell with {cases}: {points(gap.value)} points ({interval})."
    return f"{found.capitalize()} by {100 * abs(gap.value):.1f} points on {cases} ({interval})."


def _counted(gaps: list[Score]) -> tuple[str, str]:
    found = [comparison.finding(gap.low, gap.high) for gap in gaps]
    better, worse, total = found.count("better"), found.count("worse"), len(found)
    if better:
        return "is better than", f"on {better} of {total} measures, and worse on {worse or 'none'}."
    if worse:
        return "is worse than", f"on {worse} of {total} measures, and better on none."
    return "cannot be told from", "on any measure, with this many cases."


class Names(NamedTuple):
    """What to call the two methods."""

    first: str
    second: str


def verdict(
    figures: list[Paired], names: Names, *, foot: str, warning: str = "", remark: str = ""
) -> Markup:
    """Each headline metric's two figures, their difference, and what that allows one to say.

    Args:
        figures: The metrics.
        names: What to call the methods.
        foot: What the figures were measured on.
        warning: What must be read with the verdict, such as `missing_lists`.
        remark: A further line, such as how many flagged outfits each method shows.
    """
    gaps = [figure.difference for figure in figures]
    return html.render(
        "verdict",
        names=names,
        summary=summary(figures),
        figures=figures,
        meaning=metric_names.meaning,
        sentence=sentence,
        finding=comparison.finding,
        place=_axis([edge for gap in gaps for edge in (gap.value, gap.low or 0, gap.high or 0)]),
        of_best_rule=of_best_rule,
        foot=foot,
        warning=warning,
        remark=remark,
    )


def missing_lists(held: Cases, names: Names, methods: Sequence[Scorer]) -> str:
    """How many cases each method has no list for, which would else pass for bad lists."""
    asked, said = held.asked(held.pairs), []
    for name, method in zip(names, methods, strict=True):
        if missing := np.count_nonzero(~method.has_list(asked["top"], asked["user"])):
            said.append(
                f"“{name}” has no list for {missing:,} of the {len(asked):,} cases. They count as "
                "misses, so this verdict is partly about what it leaves out."
            )
    return " ".join(said)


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
        points=points,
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
