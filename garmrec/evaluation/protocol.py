"""One method's whole report, beside the baselines."""

from collections import defaultdict

from garmrec.errors import GarmrecError
from garmrec.evaluation import ablations, held_out, intervals, list_figures, score_figures
from garmrec.evaluation.held_out import Cases
from garmrec.evaluation.intervals import Figures, Scores
from garmrec.progress import Progress, silent
from garmrec.recommender.method import Method, Scorer

#: In a large catalog, how many pairs can be scored while a command runs.
_BRIEF = 5000
#: Figures by the name of their method.
Report = dict[str, Figures]


def evaluate(
    scorer: Scorer,
    *,
    split: str = "test",
    ablated: bool = True,
    against: Scorer | None = None,
    full: bool = True,
    progress: Progress = silent,
) -> Scores:
    """Every metric that the catalog and the method allow. The method itself is called `garmrec`.

    Args:
        scorer: What to score.
        split: `valid` or `test`.
        ablated: Also score a trained model with each of its parts taken away.
        against: Another method. Its rows are added as `run ID`, and the paired differences from
            it as `difference`. Those from the best baseline are added as `lead`.
        full: Without it, a large catalog is scored on samples, and its outfits get no ablations.
        progress: Is told how far each step has come.
    """
    whole = held_out.of(scorer, split)
    held = whole if full else _brief(whole)
    others: dict[str, Scorer] = {baseline.name: baseline for baseline in held.baselines}
    against_name = name_of_other(against) if against else ""
    if against:
        held.check(against)
        others[against_name] = against
    reports = [_scored_outfits(scorer, others, held, ablated, progress)]
    if scorer.lists_outfits:
        method, has_time = scorer.as_method(), full or not whole.is_large
        methods = {name: own.as_method() for name, own in others.items() if own.lists_outfits}
        reports[:0] = [
            _outfits_row(method, methods, whole.searched, ablated and has_time, progress),
            _bottoms_row(method, methods, held, ablated, progress),
        ]
    scores = Scores(score for report in reports for score in as_scores(report))
    if not scores:
        raise GarmrecError(
            f"The {split} split has neither photos nor fixed negatives to evaluate on."
        )
    for report in reports:
        if against_name in report:
            scores += report["garmrec"].less(report[against_name])
            rules = [report[own.name] for own in held.baselines if own.name in report]
            scores += intervals.leads(report["garmrec"], rules)
    scores.append(held.overlap())
    return scores


def described(method: Scorer, split: str, *, full: bool) -> str:
    """Which cases `evaluate` scores, and which it leaves out."""
    whole = held_out.of(method, split)
    said = [whole.described()]
    if whole.is_large:
        said.append(f"Outfits are searched for a random {len(whole.searched.pairs):,} of the rest.")
    if whole.is_large and not full:
        if (brief := _brief(whole)).is_sample:
            whose = "users" if whole.personal else "tops"
            said.append(
                f"The other figures are from a sample too: the {len(brief.pairs):,} pairs of "
                f"random {whose}."
            )
        said.append("--full gives those on every pair, and adds the outfits' ablations.")
    return " ".join(said)


def name_of_other(against: Scorer) -> str:
    """What a report calls the method that it is compared against."""
    return f"run {against.run_id}"


def as_scores(report: Report) -> Scores:
    """A report's rows."""
    return Scores(score for name, own in report.items() for score in own.scores(name))


def second_row(
    method: Method, held: Cases, *, ablated: bool = True, progress: Progress = silent
) -> Report:
    """The figures of the reordered bottoms alone, beside the baselines'."""
    baselines: dict[str, Method] = {baseline.name: baseline for baseline in held.baselines}
    return _bottoms_row(method, baselines, held, ablated, progress)


def _brief(whole: Cases) -> Cases:
    """In a large catalog, all the cases of random units, as NDCG needs whole lists."""
    return whole.sample(_BRIEF, whole_units=True) if whole.is_large else whole


def _outfits_row(
    method: Method, others: dict[str, Method], held: Cases, ablated: bool, progress: Progress
) -> Report:
    """The first row of the board."""
    asked = held.asked(held.pairs)
    if ablated and method.stages:
        lists = ablations.outfits(method.stages, held, progress)
    else:
        lists = {"garmrec": list_figures.outfits_listed(method, asked, progress)}
    for name, other in others.items():
        lists[name] = list_figures.outfits_listed(other, asked, progress)
    report = {name: list_figures.of_outfits(held, own) for name, own in lists.items()}
    ranked = list_figures.bottoms_listed(method, held, progress)
    report["garmrec"]["rows_share@10"] = list_figures.shared(held, lists["garmrec"], ranked)
    return report


def _bottoms_row(
    method: Method, others: dict[str, Method], held: Cases, ablated: bool, progress: Progress
) -> Report:
    """The second row of the board."""
    if ablated and method.stages:
        lists = ablations.bottoms(method.stages, held, list_figures.KS[-1], progress)
    else:
        lists = {"garmrec": list_figures.bottoms_listed(method, held, progress)}
    lists |= {
        name: list_figures.bottoms_listed(own, held, progress) for name, own in others.items()
    }
    return {name: list_figures.of_bottoms(held, rows) for name, rows in lists.items()}


def _scored_outfits(
    scorer: Scorer, others: dict[str, Scorer], held: Cases, ablated: bool, progress: Progress
) -> Report:
    """How well true outfits are told from false ones, by those that can score them."""
    reports: list[Report] = []
    if scores := scorer.pair_scores():
        theirs = {name: own.pair_scores() for name, own in others.items()}
        scores |= {name: own["garmrec"] for name, own in theirs.items() if own}
        reports.append(score_figures.pairwise(held, scores))
    if scorer.can_score:
        scores = score_figures.scorers(scorer.as_method(), held, ablated=ablated)
        scores |= {
            name: score_figures.scorer(own, held) for name, own in others.items() if own.can_score
        }
        reports.append(score_figures.figures(held, scores, progress))
    merged: Report = defaultdict(Figures)
    for report in reports:
        for name, figures in report.items():
            merged[name] |= figures
    return merged
