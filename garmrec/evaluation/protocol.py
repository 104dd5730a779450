"""One method's whole report, beside the baselines."""

from collections import defaultdict

import numpy as np

from garmrec.errors import GarmrecError
from garmrec.evaluation import ablations, bottoms, leads, outfit_lists, outfits
from garmrec.evaluation.held_out import HeldOut
from garmrec.evaluation.intervals import Figures, Scores
from garmrec.progress import Progress, silent
from garmrec.recommender.ids_only import PairScorer
from garmrec.recommender.method import Method
from garmrec.recommender.recommender import Recommender
from garmrec.recommender.trained_base import Trained

#: Figures by the name of their method.
Report = dict[str, Figures]


def evaluate(
    method: Method,
    *,
    split: str = "test",
    stages: bool = True,
    against: Method | None = None,
    full: bool = True,
    progress: Progress = silent,
) -> Scores:
    """Every metric that the catalog and the method allow. The method itself is called `garmrec`.

    Args:
        method: What to score.
        split: `valid` or `test`.
        stages: Also score a trained model with each of its parts taken away.
        against: Another method. Its rows are added as `run ID`, and the paired differences from
            it as `difference`. Those from the best baseline are added as `lead`.
        full: Without it, a large catalog is scored on samples, and its outfits get no ablations.
        progress: Is told how far each step has come.
    """
    whole = HeldOut(method, split)
    held = whole if full else whole.brief
    others: dict[str, Method] = {baseline.name: baseline for baseline in held.baselines}
    against_name = name_of_other(against) if against else ""
    if against:
        held.check(against)
        others[against_name] = against
    reports = [_scored_outfits(method, others, held, stages, progress)]
    if not isinstance(method, PairScorer):
        has_time = full or not whole.is_large
        reports[:0] = [
            _outfits_row(method, others, whole.sample, stages and has_time, progress),
            _bottoms_row(method, others, held, stages, progress),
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
            scores += leads.scores(report["garmrec"], rules)
    scores.append(held.overlap())
    return scores


def described(method: Method, split: str, *, full: bool) -> str:
    """Which cases `evaluate` scores, and which it leaves out."""
    whole = HeldOut(method, split)
    said = [whole.described()]
    if whole.is_large:
        said.append(f"Outfits are searched for a random {len(whole.sample.pairs):,} of the rest.")
    if whole.is_large and not full:
        if whole.brief is not whole:
            whose = "users" if whole.personal else "tops"
            said.append(
                f"The other figures are from a sample too: the {len(whole.brief.pairs):,} pairs of "
                f"random {whose}."
            )
        said.append("--full gives those on every pair, and adds the outfits' ablations.")
    return " ".join(said)


def name_of_other(against: Method) -> str:
    """What a report calls the method that it is compared against."""
    return f"run {against.run_id}"


def as_scores(report: Report) -> Scores:
    """A report's rows."""
    return Scores(score for name, own in report.items() for score in own.scores(name))


def second_row(
    recommender: Recommender, held: HeldOut, *, stages: bool = True, progress: Progress = silent
) -> Report:
    """The figures of the reordered bottoms alone, beside the baselines'."""
    baselines: dict[str, Method] = {baseline.name: baseline for baseline in held.baselines}
    return _bottoms_row(recommender, baselines, held, stages, progress)


def _outfits_row(
    method: Method, others: dict[str, Method], held: HeldOut, stages: bool, progress: Progress
) -> Report:
    """The first row of the board."""
    asked = held.asked(held.pairs)
    if stages and isinstance(method, Recommender):
        lists = ablations.outfits(method, held, progress)
    else:
        lists = {"garmrec": outfit_lists.listed(method, asked, progress)}
    for name, other in _listing(others).items():
        lists[name] = outfit_lists.listed(other, asked, progress)
    report = {name: outfit_lists.figures(held, own) for name, own in lists.items()}
    ranked = bottoms.listed(method, held, progress)
    report["garmrec"]["rows_share@10"] = outfit_lists.shared(held, lists["garmrec"], ranked)
    return report


def _bottoms_row(
    method: Method, others: dict[str, Method], held: HeldOut, stages: bool, progress: Progress
) -> Report:
    """The second row of the board."""
    lists = _bottom_lists(method, held, stages, progress)
    lists |= {name: bottoms.listed(own, held, progress) for name, own in _listing(others).items()}
    return {name: bottoms.figures(held, rows) for name, rows in lists.items()}


def _listing(methods: dict[str, Method]) -> dict[str, Method]:
    return {name: own for name, own in methods.items() if not isinstance(own, PairScorer)}


def _bottom_lists(
    method: Method, held: HeldOut, stages: bool, progress: Progress
) -> dict[str, np.ndarray]:
    if stages and isinstance(method, Recommender):
        return ablations.bottoms(method, held, bottoms.KS[-1], progress)
    return {"garmrec": bottoms.listed(method, held, progress)}


def _scored_outfits(
    method: Method, others: dict[str, Method], held: HeldOut, stages: bool, progress: Progress
) -> Report:
    """How well true outfits are told from false ones, if the method can score any outfit."""
    reports: list[Report] = []
    if _pair_scorer(method):
        scorers = outfits.pair_scorers(method, held) if isinstance(method, Trained) else {}
        named = {"garmrec": method, **others}
        scorers |= {name: score for name, own in named.items() if (score := _pair_scorer(own))}
        reports.append(outfits.pairwise(held, scorers))
    if method.can_score:
        scorers = outfits.scorers(method, held, stages=stages)
        scorers |= {
            name: outfits.scorer(own, held) for name, own in others.items() if own.can_score
        }
        reports.append(outfits.figures(held, scorers, progress))
    merged: Report = defaultdict(Figures)
    for report in reports:
        for name, figures in report.items():
            merged[name] |= figures
    return merged


def _pair_scorer(method: Method) -> outfits.Scorer | None:
    """How the method scores a bottom for a user and a top, if it can."""
    if isinstance(method, Trained):
        return method.score_pairs if "mf" in method.model else None
    return method.score if method.can_score else None
