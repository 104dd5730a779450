"""One method's whole report, beside the baselines."""

from collections import defaultdict

import numpy as np

from garmrec.errors import GarmrecError
from garmrec.evaluation import ablations, bottoms, outfit_lists, outfits
from garmrec.evaluation.held_out import HeldOut
from garmrec.evaluation.intervals import Figures, Scores
from garmrec.progress import Progress, silent
from garmrec.recommender.ids_only import PairScorer
from garmrec.recommender.method import Method
from garmrec.recommender.recommender import Recommender
from garmrec.recommender.trained import Trained

#: Figures by the name of their method.
Report = dict[str, Figures]


def evaluate(
    method: Method,
    *,
    split: str = "test",
    stages: bool = True,
    against: Method | None = None,
    progress: Progress = silent,
) -> Scores:
    """Every metric that the catalog and the method allow. The method itself is called `garmrec`.

    Args:
        method: What to score.
        split: `valid` or `test`.
        stages: Also score a trained model with each of its parts taken away.
        against: Another method. Its rows are added as `run ID`, and the paired differences from
            it as `difference`.
        progress: Is told how far each step has come.
    """
    held = HeldOut(method, split)
    others: dict[str, Method] = {baseline.name: baseline for baseline in held.baselines}
    against_name = name_of_other(against) if against else ""
    if against:
        held.check(against)
        others[against_name] = against
    reports = [_scored_outfits(method, others, held, stages, progress)]
    if not isinstance(method, PairScorer):
        reports = _both_rows(method, others, held, stages, progress) + reports
    scores = Scores(score for report in reports for score in as_scores(report))
    if not scores:
        raise GarmrecError(
            f"The {split} split has neither photos nor fixed negatives to evaluate on."
        )
    for report in reports:
        if against_name in report:
            scores += report["garmrec"].less(report[against_name])
    scores.append(held.overlap())
    return scores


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
    lists = _bottom_lists(recommender, held, stages, progress)
    lists |= {baseline.name: bottoms.listed(baseline, held) for baseline in held.baselines}
    return {name: bottoms.figures(held, rows) for name, rows in lists.items()}


def _both_rows(
    method: Method, others: dict[str, Method], held: HeldOut, stages: bool, progress: Progress
) -> list[Report]:
    """The outfits and the reordered bottoms, as the board shows them."""
    sample, asked = held.sample, held.asked(held.sample.pairs)
    if stages and isinstance(method, Recommender):
        first = ablations.outfits(method, sample, progress)
    else:
        first = {"garmrec": outfit_lists.listed(method, asked, progress)}
    second = _bottom_lists(method, held, stages, progress)
    for name, other in others.items():
        if not isinstance(other, PairScorer):
            first[name] = outfit_lists.listed(other, asked, progress)
            second[name] = bottoms.listed(other, held, progress)
    of_outfits = {name: outfit_lists.figures(sample, lists) for name, lists in first.items()}
    sampled = np.isin(held.pairs["top"], sample.pairs["top"])
    share = outfit_lists.shared(sample, first["garmrec"], second["garmrec"][sampled])
    of_outfits["garmrec"]["rows_share@10"] = share
    return [of_outfits, {name: bottoms.figures(held, rows) for name, rows in second.items()}]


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
