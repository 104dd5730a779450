"""How well true outfits are told from made-up ones."""

import numpy as np
import pandas as pd

from garmrec.arrays import chunks
from garmrec.catalog.catalog import as_array
from garmrec.evaluation import baselines, metrics, negatives
from garmrec.evaluation.baselines import Scorer
from garmrec.evaluation.held_out import HeldOut
from garmrec.evaluation.intervals import Resampler, Score
from garmrec.progress import Progress, silent
from garmrec.recommender.recommender import Recommender


def fhn_scorer(
    recommender: Recommender, held: HeldOut, *, personal: bool | None = None, drop: str = ""
) -> Scorer:
    """The paper's score of an outfit, or that score less one of its terms."""
    weights = recommender.outfitter.bits.without(drop) if drop else recommender.outfitter.bits

    def score(outfits: np.ndarray) -> np.ndarray:
        pieces = [recommender.index.hashes(piece) for piece in outfits.T[:4]]
        taste, match = weights.score(
            pieces, recommender.tastes.of_users(held.users(outfits, personal=personal)).code
        )
        return taste + match

    return score


def product_scorer(
    recommender: Recommender, held: HeldOut, *, personal: bool | None = None
) -> Scorer:
    """The score that `recommend` gives an outfit. It never shows a second top, so ignores one."""
    if recommender.ranking.outfits == "fhn":
        return fhn_scorer(recommender, held, personal=personal)

    def score(outfits: np.ndarray) -> np.ndarray:
        parts = recommender.outfitter.parts(
            "top",
            recommender.index.encoded(outfits[:, 0]),
            {"bottom": outfits[:, 2], "shoes": outfits[:, 3]},
            recommender.tastes.of_users(held.users(outfits, personal=personal)).code,
            recommender.ranking,
        )
        return np.sum([*parts.values()], 0)

    return score


def scorers(recommender: Recommender, held: HeldOut, *, stages: bool = True) -> dict[str, Scorer]:
    """The product first, then its terms apart, then the baselines."""
    found = {"garmrec": product_scorer(recommender, held)}
    if stages and recommender.ranking.outfits == "all":
        found["fhn-alone"] = fhn_scorer(recommender, held)
    if stages and recommender.model.facts.users:
        found[held.other_profile] = product_scorer(recommender, held, personal=not held.personal)
        alone = "taste-only" if held.personal else "simulated-taste-only"
        found[alone] = fhn_scorer(recommender, held, personal=True, drop="match")
    return found | baselines.scorers(held)


def evaluate(held: HeldOut, methods: dict[str, Scorer], progress: Progress = silent) -> list[Score]:
    """AUC, NDCG and fill-in-the-blank, and the first method's winning rate over each other."""
    true, lists = held.complete, negatives.lists_of(held)
    positive = {method: _scored(scorer, true) for method, scorer in methods.items()}
    own = pd.Series(lists).groupby(lists).indices
    scores = []
    trials = negatives.trials(held)
    for number, (kind, trial) in enumerate(trials.items()):
        theirs = pd.Series(trial.lists).groupby(trial.lists).indices
        both = [(own[key], theirs[key]) for key in own if key in theirs]
        if not both or not len(trial.questions):
            continue
        by_list = Resampler(np.arange(len(both)), cases=sum(len(own) for own, _ in both))
        ndcgs: list[np.ndarray] = []
        by_outfit, by_question = (
            Resampler(held.units(true)),
            Resampler(held.units(trial.questions[:, 0])),
        )
        for method, scorer in methods.items():
            progress("Ranking held-out outfits", number + len(ndcgs) / len(methods), len(trials))
            plus, minus = positive[method], _scored(scorer, trial.negatives)
            if held.personal:
                per_user = np.array([metrics.auc(plus[a], minus[b]).mean() for a, b in both])
                scores.append(by_list.mean(method, f"auc{kind}", per_user))
            else:
                scores.append(by_outfit.mean(method, f"auc{kind}", metrics.auc(plus, minus)))
            ndcgs.append(np.array([metrics.ndcg(plus[a], minus[b]) for a, b in both]))
            scores.append(by_list.mean(method, f"ndcg{kind}", ndcgs[-1]))
            answers = _scored(scorer, trial.questions.reshape(-1, 5)).reshape(-1, 4)
            scores.append(by_question.mean(method, f"fitb{kind}", metrics.first_wins(answers)))
            if len(ndcgs) > 1:
                scores.append(
                    by_list.mean(method, f"garmrec_wins{kind}", metrics.wins(ndcgs[0], ndcgs[-1]))
                )
    return scores


def pairwise(
    recommender: Recommender, held: HeldOut, others: dict[str, Scorer] | None = None
) -> list[Score]:
    """GP-BPR's AUC on a source's fixed negatives: all rows, and pairs that training never had."""
    rows = as_array(held.official("pairwise"))
    if not len(rows):
        return []
    true = rows[::2]
    size = len(held.catalog.items)
    learned = held.training[:, 4] * size + held.training[:, 2]
    unseen = ~np.isin(true[:, 4] * size + true[:, 2], learned)

    def factors_alone(outfits: np.ndarray) -> np.ndarray:
        tastes = recommender.tastes
        return (tastes.of_users(outfits[:, 4]).vector * tastes.factors(outfits[:, 2])).sum(1)

    methods: dict[str, Scorer] = {
        **(others or {}),
        "garmrec": lambda o: recommender.score_pairs(o[:, 4], o[:, 0], o[:, 2]),
        "mf-only": factors_alone,
        **baselines.scorers(held),
    }
    scores = []
    for method, scorer in methods.items():
        won = metrics.first_wins(_scored(scorer, rows).reshape(-1, 2))
        for metric, chosen in (
            ("pairwise_auc", np.ones(len(true), bool)),
            ("pairwise_auc_new", unseen),
        ):
            if chosen.any():
                scores.append(Resampler(true[chosen, 4]).mean(method, metric, won[chosen]))
    return scores


def _scored(scorer: Scorer, outfits: np.ndarray) -> np.ndarray:
    return np.concatenate([scorer(part) for part in chunks(outfits, 4096)])
