"""One model's whole report."""

import numpy as np
import pandas as pd
from PIL import Image

from garmrec.errors import GarmrecError
from garmrec.evaluation import bottoms, cache, lists, outfits
from garmrec.evaluation.held_out import HeldOut
from garmrec.evaluation.intervals import Score
from garmrec.progress import Progress, silent
from garmrec.recommender.encoding import Encoded
from garmrec.recommender.item_reader import ItemReader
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
        scores += bottoms.evaluate(recommender, held, stages=stages, progress=progress)
    if "fhn" in model:
        methods = outfits.scorers(recommender, held, stages=stages)
        if against:
            name, other = f"run {against.run_id}", HeldOut(against, split)
            methods[name] = outfits.fhn_scorer(against, other)
            scores += bottoms.measure(
                held, name, bottoms.method_lists(against, other, stages=False)["garmrec"]
            )
        scores += outfits.evaluate(held, methods, progress)
    if not scores:
        raise GarmrecError(
            f"The {split} split has neither photos nor fixed negatives to evaluate on."
        )
    return scores


def own_scores(recommender: Recommender, progress: Progress = silent) -> pd.DataFrame:
    """The product's rows of the test report. Computed once."""
    table = cache.kept(
        recommender,
        "scores",
        lambda: pd.DataFrame(evaluate(recommender, stages=False, progress=progress)),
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
    held, catalog = HeldOut(recommender, split), recommender.catalog
    tops, places = np.unique(held.pairs[:, 0], return_inverse=True)
    reader, rng = ItemReader(catalog, recommender.model.settings.backbone), np.random.default_rng(1)
    reader.prepare(tops, progress=progress)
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
        encoded = Encoded(*(np.concatenate(parts) for parts in zip(*garments, strict=True))).take(
            places
        )
        rows = [
            lists.ranked(recommender, queries, held.users(held.pairs[queries.at]), bottoms.KS[-1])
            for queries in lists.recalled(recommender, encoded)
        ]
        scores += bottoms.measure(held, method, np.concatenate(rows))
    return scores
