"""How well true outfits are told from made-up ones."""

import numpy as np
import pandas as pd

from garmrec.arrays import chunks
from garmrec.evaluation import metrics, negatives
from garmrec.evaluation.held_out import Cases
from garmrec.evaluation.intervals import Figures, Outcomes, Resampler
from garmrec.progress import Progress, silent
from garmrec.recommender.method import Method, ScoreFunction, Scorer
from garmrec.recommender.stages import Stages


def scorer(method: Scorer, held: Cases) -> ScoreFunction:
    """The method's own score of an outfit, with the profile that it is asked with."""
    return lambda outfits: method.score(held.asked(outfits))


def scorers(method: Method, held: Cases, *, ablated: bool = True) -> dict[str, ScoreFunction]:
    """The method as `garmrec`, then if `ablated` a trained model's terms, then the baselines."""
    found = {"garmrec": scorer(method, held)}
    if ablated and method.stages:
        found |= _terms_apart(method.stages, held)
    return found | {baseline.name: baseline.score for baseline in held.baselines}


def figures(
    held: Cases, methods: dict[str, ScoreFunction], progress: Progress = silent
) -> dict[str, Figures]:
    """AUC, NDCG and fill-in-the-blank, and how often the first method's NDCG beats each other's."""
    true, lists = held.complete, negatives.lists_of(held)
    positives = {method: _scored(own, true) for method, own in methods.items()}
    found, first = {method: Figures() for method in methods}, next(iter(methods))
    true_by_list, trials = _places_by_list(lists), negatives.trials(held)
    for trials_done, (suffix, trial) in enumerate(trials.items()):
        false_by_list = _places_by_list(trial.lists)
        members = [(own, false_by_list[k]) for k, own in true_by_list.items() if k in false_by_list]
        if not members or not len(trial.questions):
            continue
        by_list = Resampler(np.arange(len(members)), cases=sum(len(own) for own, _ in members))
        by_outfit = Resampler(held.units(true))
        by_question = Resampler(held.units(trial.questions[:, 0]))
        ndcgs = {}
        for methods_done, (method, score) in enumerate(methods.items()):
            done = trials_done + methods_done / len(methods)
            progress("Ranking held-out outfits", done, len(trials))
            plus, minus, own = positives[method], _scored(score, trial.negatives), found[method]
            if held.personal:
                per_user = np.array([metrics.auc(plus[a], minus[b]).mean() for a, b in members])
                own[f"auc{suffix}"] = Outcomes(per_user, by_list)
            else:
                own[f"auc{suffix}"] = Outcomes(metrics.auc(plus, minus), by_outfit)
            ndcgs[method] = np.array([metrics.ndcg(plus[a], minus[b]) for a, b in members])
            own[f"ndcg{suffix}"] = Outcomes(ndcgs[method], by_list)
            answers = _scored(score, trial.questions.ravel()).reshape(trial.questions.shape)
            own[f"fitb{suffix}"] = Outcomes(metrics.first_wins(answers), by_question)
            if method != first:
                wins = metrics.wins(ndcgs[first], ndcgs[method])
                own[f"garmrec_wins{suffix}"] = Outcomes(wins, by_list)
    return found


def pair_scorers(model: Scorer, held: Cases) -> dict[str, ScoreFunction]:
    """A model's score of a bottom for a user and top, then its parts', then the baselines'."""
    return model.pair_scores() | {baseline.name: baseline.score for baseline in held.baselines}


def pairwise(held: Cases, methods: dict[str, ScoreFunction]) -> dict[str, Figures]:
    """GP-BPR's AUC on a source's fixed negatives: all rows, and pairs that training never had."""
    candidates = held.official("pairwise")
    true = candidates[::2]
    if not len(true):
        return {}
    is_new = held.wear.users_with_items.of(true["user"], true["bottom"]) == 0
    subsets = {"pairwise_auc": np.ones(len(true), bool), "pairwise_auc_new": is_new}
    resamplers = {name: Resampler(true["user"][own]) for name, own in subsets.items() if own.any()}
    found = {}
    for method, score in methods.items():
        won = metrics.first_wins(_scored(score, candidates).reshape(-1, 2))
        found[method] = Figures(
            {name: Outcomes(won[subsets[name]], own) for name, own in resamplers.items()}
        )
    return found


def _terms_apart(stages: Stages, held: Cases) -> dict[str, ScoreFunction]:
    found: dict[str, ScoreFunction] = {}
    if stages.ranking.outfits == "all":
        found["fhn-alone"] = lambda outfits: stages.fhn_score(held.asked(outfits))
    if stages.model.metadata.users:
        taste_only = "taste-only" if held.personal else "simulated-taste-only"
        found[held.other_profile] = lambda own: stages.score(held.with_other_profile(own))
        found[taste_only] = lambda outfits: stages.fhn_score(outfits, without="match")
    return found


def _places_by_list(lists: np.ndarray) -> dict[int, np.ndarray]:
    return pd.Series(lists).groupby(lists).indices


def _scored(score: ScoreFunction, outfits: np.ndarray) -> np.ndarray:
    return np.concatenate([score(part) for part in chunks(outfits, 4096)])
