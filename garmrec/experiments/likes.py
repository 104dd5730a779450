"""How good a profile is after a few likes, for users whom the model never met."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from garmrec.catalog import records
from garmrec.catalog.catalog import Catalog
from garmrec.evaluation import metrics
from garmrec.evaluation.held_out import HeldOut
from garmrec.evaluation.intervals import Resampler, Score
from garmrec.experiments.bench import Bench, Row, rows
from garmrec.profiles import Taste
from garmrec.recommender.recommender import Recommender
from garmrec.rows import ABSENT

LIKES = (1, 2, 3, 5, 10, 20, 40)
_PARTS = ("projection", "fhn", "mf")
_FOLDS, _MOST_USERS = 4, 600


def likes(bench: Bench) -> list[Row]:
    """A quarter of the users at a time lose their name in training, then like their own outfits.

    The measure is the AUC of a user's held-out outfits against other users': MF on the bottoms,
    and the FHN on whole outfits.
    """
    catalog, rng = bench.catalog, np.random.default_rng(bench.settings.seed)
    full = bench.trained(_PARTS)
    held = HeldOut(full, bench.split)
    users = rng.permutation(
        np.setdiff1d(np.intersect1d(held.complete["user"], held.wear.outfits["user"]), [ABSENT])
    )
    found: dict[tuple[str, int, str], list[float]] = defaultdict(list)
    for fold in range(_FOLDS):
        hidden = users[:_MOST_USERS][fold::_FOLDS]
        outfits = catalog.outfits.assign(
            user=catalog.outfits["user"].mask(catalog.outfits["user"].isin(hidden), -1)
        )
        strangers = replace(bench, catalog=Catalog(catalog.manifest, outfits=outfits)).trained(
            _PARTS
        )
        for user in hidden:
            own, others = (
                held.complete[(held.complete["user"] == user) == side] for side in (True, False)
            )
            cases = own, others[rng.permutation(len(others))[:300]]
            worn = records.pieces(held.wear.outfits[held.wear.outfits["user"] == user])
            tastes = {("No profile", 0): [strangers.tastes.of(None)]}
            for count in LIKES:
                draws = [
                    rng.permutation(worn)[:count].ravel() for _ in range(1 if held.personal else 8)
                ]
                tastes["Built from likes", count] = [
                    strangers.tastes.fit(d[d >= 0], d[d >= 0] >= 0) for d in draws
                ]
            tastes["Full training", 0] = [full.tastes.of_users(np.asarray(user))]
            for (series, count), tries in tastes.items():
                aucs = [
                    _aucs(full if series == "Full training" else strangers, taste, *cases)
                    for taste in tries
                ]
                for metric in aucs[0]:
                    found[series, count, metric].append(
                        float(np.mean([auc[metric] for auc in aucs]))
                    )
    return [
        row
        for (series, count, metric), values in found.items()
        for row in rows(
            [Score("garmrec", metric, *Resampler(np.arange(len(values))).mean(np.array(values)))],
            series=series,
            x=count,
        )
    ]


def _aucs(
    recommender: Recommender, taste: Taste, own: np.ndarray, others: np.ndarray
) -> dict[str, float]:
    scores = {
        "mf_auc": [recommender.tastes.factors(o["bottom"]) @ taste.vector for o in (own, others)]
    }
    if "fhn" in recommender.model:
        weights, hashes = recommender.outfitter.bits, recommender.index.hashes
        scores["fhn_auc"] = [
            sum(weights.score([hashes(p) for p in records.pieces(o).T], taste.code))
            for o in (own, others)
        ]
    return {metric: float(metrics.auc(*pair).mean()) for metric, pair in scores.items()}
