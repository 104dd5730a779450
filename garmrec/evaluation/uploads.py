"""How good the lists are when the held-out tops arrive as photos."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from garmrec.errors import GarmrecError
from garmrec.evaluation import held_out, list_figures
from garmrec.evaluation.intervals import Scores
from garmrec.model.encoded import Encoded
from garmrec.model.item_reader import ItemReader
from garmrec.progress import Progress, silent
from garmrec.query import HELD_OUT
from garmrec.recommender.limits import Limits
from garmrec.recommender.method import Scorer
from garmrec.recommender.stages import Stages
from garmrec.vision import clutter, decode


def evaluate(
    scorer: Scorer,
    *,
    split: str = "test",
    scenery: list[np.ndarray] | None = None,
    progress: Progress = silent,
) -> Scores:
    """Both rows' metrics for each top's own photo (`as-photo`), and pasted `on-clutter`.

    Args:
        scorer: A model that was trained on photos.
        split: `valid` or `test`.
        scenery: RGB photos to use as backdrops, in turn with made-up ones.
        progress: Is told how many tops are done.
    """
    method = scorer.as_method()
    if (stages := method.stages) is None:
        raise GarmrecError("Only a model that was trained on photos can be given uploads.")
    held = held_out.of(method, split).searched
    tops, places = np.unique(held.pairs["top"], return_inverse=True)
    seen: dict[str, list[Encoded]] = {"as-photo": [], "on-clutter": []}
    for done, photos in enumerate(_photos(stages, tops, scenery or [], progress), 1):
        for garments, photo in zip(seen.values(), photos, strict=True):
            garments.append(stages.encoded(method.photo(photo)))
        progress("Uploading held-out tops", done, len(tops))
    scores, users = Scores(), held.asked(held.pairs)["user"]
    codes = stages.tastes.of_users(users).code
    for name, garments in seen.items():
        encoded = Encoded.joined(garments).take(places)
        (lists,) = stages.outfitter.lists(
            encoded, codes, Limits(held.catalog, HELD_OUT), [stages.ranking]
        )
        reordered = [
            stages.reordered(own, pool, users[batch], list_figures.KS[-1])
            for batch, own, pool in stages.pools(encoded)
        ]
        scores += list_figures.of_outfits(held, lists.outfits).scores(name)
        scores += list_figures.of_bottoms(held, np.concatenate(reordered)).scores(name)
    return scores


def _photos(
    stages: Stages, tops: np.ndarray, scenery: list[np.ndarray], progress: Progress
) -> Iterator[tuple[bytes, bytes]]:
    """Each top's photo, and its cut-out on a busy backdrop."""
    catalog, rng = stages.catalog, np.random.default_rng(1)
    reader = ItemReader.of(catalog, stages.model)
    reader.prepare_view(tops, "plain", progress)
    for number, row in enumerate(tops):
        backdrop = clutter.busy_backdrop(rng, 400, 320)
        if scenery and number % 2:
            chosen = Image.fromarray(scenery[rng.integers(len(scenery))])
            backdrop = np.asarray(chosen.resize((320, 400)))
        pasted, _ = clutter.paste(reader.cutouts(np.array([row]), side=336)[0], backdrop, rng)
        yield catalog.photo(row), decode.encode(Image.fromarray(pasted), quality=88)
