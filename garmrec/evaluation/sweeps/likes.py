"""How good a profile is after a few likes, for users whom the model never met."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from garmrec.arrays import ABSENT
from garmrec.catalog import records
from garmrec.catalog.catalog import Catalog
from garmrec.evaluation import held_out, metrics
from garmrec.evaluation.held_out import Cases
from garmrec.evaluation.intervals import Resampler, Score
from garmrec.evaluation.sweeps.trial import Row, Trial, rows
from garmrec.model.tastes import Taste
from garmrec.recommender.trained import Recommender
from garmrec.slots import PIECES

LIKES = (1, 2, 3, 5, 10, 20, 40)
_PARTS = ("fhn", "mf")
_FOLDS, _MOST_USERS, _MOST_OTHERS = 4, 600, 300


class _Figure(NamedTuple):
    series: str
    likes: int
    metric: str


def likes(trial: Trial) -> list[Row]:
    """A quarter of the users at a time lose their name in training, then like their own outfits.

    The measure is the AUC of a user's held-out outfits against other users': MF on the bottoms,
    and the FHN on whole outfits.
    """
    rng = np.random.default_rng(trial.settings.seed)
    full = trial.trained(_PARTS)
    held = held_out.of(full, trial.split)
    in_both_splits = np.intersect1d(held.complete["user"], held.wear.outfits["user"])
    users = rng.permutation(np.setdiff1d(in_both_splits, [ABSENT]))[:_MOST_USERS]
    by_user: dict[_Figure, list[float]] = defaultdict(list)
    for fold in range(_FOLDS):
        hidden = users[fold::_FOLDS]
        strangers = replace(trial, catalog=_without_names(trial.catalog, hidden)).trained(_PARTS)
        for user in hidden:
            for figure, auc in _user_aucs(user, held, full, strangers, rng).items():
                by_user[figure].append(auc)
    found = []
    for figure, aucs in by_user.items():
        mean = Resampler(np.arange(len(aucs))).mean(np.array(aucs))
        (row,) = rows([Score("garmrec", figure.metric, *mean)])
        found.append(row | {"series": figure.series, "x": figure.likes})
    return found


def _without_names(catalog: Catalog, users: np.ndarray) -> Catalog:
    """The catalog in which these users' outfits are nobody's."""
    named = catalog.outfits["user"]
    outfits = catalog.outfits.assign(user=named.mask(named.isin(users), ABSENT))
    return Catalog(catalog.manifest, outfits=outfits)


def _user_aucs(
    user: int, held: Cases, full: Recommender, strangers: Recommender, rng: np.random.Generator
) -> dict[_Figure, float]:
    """One user's figures. `full` was trained with their name, and `strangers` without it."""
    is_own = held.complete["user"] == user
    own, others = held.complete[is_own], held.complete[~is_own]
    others = others[rng.permutation(len(others))[:_MOST_OTHERS]]
    worn = records.pieces(held.wear.outfits[held.wear.outfits["user"] == user])
    found = {}

    def measure(series: str, count: int, recommender: Recommender, tastes: list[Taste]) -> None:
        aucs = [_aucs(recommender, taste, own, others) for taste in tastes]
        for metric in aucs[0]:
            found[_Figure(series, count, metric)] = float(np.mean([auc[metric] for auc in aucs]))

    measure("No profile", 0, strangers, [strangers.tastes.of(None)])
    draws = 1 if held.personal else 8  # simulated users are few, so each is drawn several times
    for count in LIKES:
        tastes = [_liking(strangers, rng.permutation(worn)[:count]) for _ in range(draws)]
        measure("Built from likes", count, strangers, tastes)
    measure("Full training", 0, full, [full.tastes.of_users(np.asarray(user))])
    return found


def _liking(recommender: Recommender, outfits: np.ndarray) -> Taste:
    """The taste of someone who likes every piece of these outfits."""
    pieces = outfits[outfits != ABSENT]
    return recommender.tastes.fit(pieces, np.ones(len(pieces), bool))


def _aucs(
    recommender: Recommender, taste: Taste, own: np.ndarray, others: np.ndarray
) -> dict[str, float]:
    def by_mf(outfits: np.ndarray) -> np.ndarray:
        return recommender.tastes.factors(outfits["bottom"]) @ taste.vector

    def by_fhn(outfits: np.ndarray) -> np.ndarray:
        codes = [recommender.index.hashes(outfits[piece]) for piece in PIECES]
        liking, match = recommender.stages.outfitter.bits.score(codes, taste.code)
        return liking + match

    scorers = {"mf_auc": by_mf}
    if "fhn" in recommender.model:
        scorers["fhn_auc"] = by_fhn
    return {
        metric: float(metrics.auc(score(own), score(others)).mean())
        for metric, score in scorers.items()
    }
