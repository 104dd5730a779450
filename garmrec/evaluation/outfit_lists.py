"""How good the ten outfits are that `recommend` returns, and what each term adds."""

from typing import Any, NamedTuple

import numpy as np

from garmrec.encoding.encoded import Encoded
from garmrec.evaluation import baselines, bottoms, exposure, metrics
from garmrec.evaluation.baselines import OutfitLists
from garmrec.evaluation.held_out import HeldOut
from garmrec.evaluation.intervals import Resampler, Score
from garmrec.progress import Progress, silent
from garmrec.recommender.recommender import Recommender
from garmrec.settings import RankingSettings

K = 10
LABEL = "Finding outfits for held-out tops"
#: The product less one of its parts: the settings that take that part away.
_ABLATIONS: dict[str, dict[str, Any]] = {
    "fhn-alone": {"outfits": "fhn"},
    "no-match": {"match": 0},
    "no-pair": {"pair": 0},
    "no-popularity": {"popularity": 0},
    "no-group": {"group": 0},
    "no-cloth": {"cloth": 0},
    "with-look-alikes": {"alike": 1},
    "one-of-a-kind": {"kind_repeats": 1},
}


class Questions(NamedTuple):
    """Distinct tops with the profiles that they are asked for, and each case's place among them."""

    tops: Encoded
    users: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, recommender: Recommender, tops: np.ndarray, users: np.ndarray) -> "Questions":
        asked, places = np.unique(np.c_[tops, users], axis=0, return_inverse=True)
        return cls(recommender.index.encoded(asked[:, 0]), asked[:, 1], places)


def method_lists(
    recommender: Recommender, held: HeldOut, *, stages: bool = True, progress: Progress = silent
) -> dict[str, OutfitLists]:
    """The lists of the product, of the baselines and, with `stages`, of its ablations."""
    ranking, pairs = recommender.ranking, held.pairs
    rankings = {"garmrec": ranking}
    if stages and ranking.outfits == "all":
        rankings |= {name: ranking.model_copy(update=own) for name, own in _ABLATIONS.items()}
    questions = Questions.of(recommender, pairs[:, 0], held.users(pairs))
    found = searched(recommender, questions, rankings, progress)
    if stages and recommender.model.facts.users:
        others = Questions.of(
            recommender, pairs[:, 0], held.users(pairs, personal=not held.personal)
        )
        found |= searched(recommender, others, {held.other_profile: ranking}, progress)
    return found | baselines.outfit_lists(held, K)


def searched(
    recommender: Recommender,
    questions: Questions,
    rankings: dict[str, RankingSettings],
    progress: Progress = silent,
) -> dict[str, OutfitLists]:
    """Each case's outfits under each ranking, by the recommender's own search."""
    outfitter, codes = recommender.outfitter, recommender.tastes.of_users(questions.users).code
    recommender.prepare("top", progress)
    rows = np.full((len(rankings), 2, len(codes), K), -1)
    for number, code in enumerate(codes):
        field = outfitter.field("top", questions.tops.take(np.array([number])), code, {})
        for own, ranking in zip(rows, rankings.values(), strict=True):
            for rank, outfit in enumerate(outfitter.best(field, K, {}, ranking)):
                own[:, number, rank] = outfit["bottom"], outfit.get("shoes", -1)
        progress(LABEL, number + 1, len(codes))
    return {
        name: OutfitLists(*own[:, questions.places])
        for name, own in zip(rankings, rows, strict=True)
    }


def shoe_hits(held: HeldOut, shoes: np.ndarray) -> np.ndarray:
    """For each of `held.shod`, whether its pair's list holds its shoes."""
    places, truth = held.shod
    return (shoes[places] == truth[:, None]).any(1)


def measure(held: HeldOut, method: str, lists: OutfitLists) -> list[Score]:
    """Every metric of one method's outfits."""
    units, truth = held.units(held.pairs), held.pairs[:, 2]
    by_pair = Resampler(units)
    found = metrics.hit(lists.bottoms == truth[:, None], K)
    scores = [by_pair.mean(method, "outfit_recall@10", found)]
    scores += bottoms.of_unworn(held, method, "outfit_recall_unworn@10", found)
    if (held.catalog.classes["both"][truth] >= 0).any():
        relevant = bottoms.relevance(held, lists.bottoms, "both")
        scores.append(by_pair.mean(method, "outfit_accuracy@5", metrics.hit(relevant, 5)))
    if len(places := held.shod[0]):
        hits = shoe_hits(held, lists.shoes)
        scores.append(Resampler(units[places]).mean(method, "shoes_recall@10", hits))
        scores += exposure.measure(held, method, "shoes_exposure@10", lists.shoes)
    scores += exposure.measure(held, method, "exposure@10", lists.bottoms)
    total = len(held.catalog.rows("bottom"))
    return [*scores, by_pair.coverage(method, "outfit_coverage@10", lists.bottoms, total)]


def shared(held: HeldOut, outfits: OutfitLists, ranked: np.ndarray) -> Score:
    """The share of the outfits' bottoms that the second row's ten hold too."""
    both = (outfits.bottoms[:, :, None] == ranked[:, None, :K]).any(2) & (outfits.bottoms >= 0)
    return Resampler(held.units(held.pairs)).mean("garmrec", "rows_share@10", both.mean(1))
