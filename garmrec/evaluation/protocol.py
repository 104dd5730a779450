"""One model's whole report."""

import numpy as np
import pandas as pd
from PIL import Image

from garmrec.encoding.encoded import Encoded
from garmrec.encoding.item_reader import ItemReader
from garmrec.errors import GarmrecError
from garmrec.evaluation import bottoms, cache, lists, outfit_lists, outfits
from garmrec.evaluation.held_out import HeldOut
from garmrec.evaluation.intervals import Score
from garmrec.progress import Progress, silent
from garmrec.recommender.recommender import Recommender
from garmrec.vision import clutter, decode


def evaluate(
    recommender: Recommender,
    *,
    split: str = "test",
    stages: bool = True,
    against: Recommender | None = None,
    progress: Progress = silent,
) -> list[Score]:
    """Every metric that the catalog and the model's parts allow, for the product and baselines."""
    held, model = HeldOut(recommender, split), recommender.model
    scores = outfits.pairwise(recommender, held) if "mf" in model else []
    if "memory" in model:
        scores += _both_rows(recommender, held, stages=stages, progress=progress)
    if "fhn" in model:
        methods = outfits.scorers(recommender, held, stages=stages)
        if against:
            name, other = f"run {against.run_id}", HeldOut(against, split)
            methods[name] = outfits.product_scorer(against, other)
            theirs = _both_rows(against, other, stages=False, progress=progress)
            scores += [score._replace(method=name) for score in theirs if score.method == "garmrec"]
        scores += outfits.evaluate(held, methods, progress)
    if not scores:
        raise GarmrecError(
            f"The {split} split has neither photos nor fixed negatives to evaluate on."
        )
    return [*scores, held.overlap()]


def _both_rows(
    recommender: Recommender, held: HeldOut, *, stages: bool, progress: Progress
) -> list[Score]:
    """The outfits and the reordered bottoms, as the board shows them."""
    sample = held.sample
    listed = outfit_lists.method_lists(recommender, sample, stages=stages, progress=progress)
    ranked = bottoms.method_lists(recommender, held, stages=stages, progress=progress)
    sampled = np.isin(held.pairs[:, 0], sample.pairs[:, 0])
    return [
        *(
            score
            for name, own in listed.items()
            for score in outfit_lists.measure(sample, name, own)
        ),
        outfit_lists.shared(sample, listed["garmrec"], ranked["garmrec"][sampled]),
        *bottoms.measure_all(held, ranked),
    ]


def own_scores(recommender: Recommender, progress: Progress = silent) -> pd.DataFrame:
    """The product's rows of the test report. Computed once."""
    table = cache.kept(
        recommender,
        "test-scores",
        lambda: pd.DataFrame(evaluate(recommender, stages=False, progress=progress)).astype(
            {"low": float, "high": float}
        ),
    )
    return table[table["method"] == "garmrec"]


def as_photos(
    recommender: Recommender,
    *,
    split: str = "test",
    scenery: list[np.ndarray] | None = None,
    progress: Progress = silent,
) -> list[Score]:
    """The list metrics when held-out tops arrive as uploads: as they are, and pasted on clutter.

    `scenery` holds RGB photos to use as backdrops, in turn with made-up ones.
    """
    held, catalog = HeldOut(recommender, split).sample, recommender.catalog
    tops, places = np.unique(held.pairs[:, 0], return_inverse=True)
    reader, rng = ItemReader(catalog, recommender.model.settings), np.random.default_rng(1)
    reader.prepare_view(tops, "plain", progress)
    seen: dict[str, list[Encoded]] = {"as-photo": [], "on-clutter": []}
    for done, row in enumerate(tops):
        backdrop = clutter.busy_backdrop(rng, 400, 320)
        if scenery and done % 2:
            backdrop = np.asarray(
                Image.fromarray(scenery[rng.integers(len(scenery))]).resize((320, 400))
            )
        pasted, _ = clutter.paste(reader.cutouts(np.array([row]), side=336)[0], backdrop, rng)
        seen["as-photo"].append(recommender.photo(catalog.photo(row)).encoded)
        seen["on-clutter"].append(
            recommender.photo(decode.encode(Image.fromarray(pasted), quality=88)).encoded
        )
        progress("Uploading held-out tops", done + 1, len(tops))
    scores = []
    for method, garments in seen.items():
        encoded = Encoded.joined(garments).take(places)
        questions = outfit_lists.Questions(encoded, held.users(held.pairs), np.arange(len(places)))
        listed = outfit_lists.searched(recommender, questions, {method: recommender.ranking})
        scores += outfit_lists.measure(held, method, listed[method])
        rows = [
            lists.ranked(recommender, queries, held.users(held.pairs[queries.at]), bottoms.KS[-1])
            for queries in lists.recalled(recommender, encoded)
        ]
        scores += bottoms.measure(held, method, np.concatenate(rows))
    return scores
