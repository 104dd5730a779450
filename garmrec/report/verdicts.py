"""The verdict of a comparison in plain sentences. The page and the command line say the same."""

from garmrec.evaluation import comparison
from garmrec.evaluation.comparison import Paired
from garmrec.report import metric_names


def sentence(figure: Paired) -> str:
    """Whether the first method is better than the second on one metric."""
    gap = figure.difference
    cases = f"{gap.cases:,} cases"
    if gap.low is None or gap.high is None:
        return f"Too close to tell: {cases} are too few for an interval."
    interval = f"95% interval {points(gap.low)} to {points(gap.high)}"
    found = comparison.finding(gap.low, gap.high)
    if found == "too close":
        return f"Too close to tell with {cases}: {points(gap.value)} points ({interval})."
    return f"{found.capitalize()} by {100 * abs(gap.value):.1f} points on {cases} ({interval})."


def line(figure: Paired) -> str:
    """The metric, both figures and the verdict."""
    both = f"{figure.ours.value:.1%} against {figure.theirs.value:.1%}"
    return f"{metric_names.meaning(figure.ours.metric)}: {both}. {sentence(figure)}"


def summary(figures: list[Paired]) -> tuple[str, str]:
    """All the verdicts in one sentence: what stands between the two names, and after them."""
    found = [comparison.finding(f.difference.low, f.difference.high) for f in figures]
    better, worse, total = found.count("better"), found.count("worse"), len(found)
    if better:
        return "is better than", f"on {better} of {total} measures, and worse on {worse or 'none'}."
    if worse:
        return "is worse than", f"on {worse} of {total} measures, and better on none."
    return "cannot be told from", "on any measure, with this many cases."


def points(difference: float) -> str:
    """A difference of two shares in percentage points, with its sign."""
    rounded = round(100 * difference, 1)
    return f"{rounded:+.1f}" if rounded else "0.0"
