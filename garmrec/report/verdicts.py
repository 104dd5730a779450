"""The verdict of a comparison in plain sentences. The page and the command line say the same."""

from garmrec.evaluation import comparison
from garmrec.evaluation.comparison import Paired
from garmrec.evaluation.intervals import Score
from garmrec.report import metric_names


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
