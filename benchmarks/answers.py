"""One answer: for a catalog top, for a large photo, and from a cold start."""

import io
import subprocess
import sys

import numpy as np
import torch
from PIL import Image

import garmrec
from benchmarks.figures import faster, median, once, within
from garmrec.recommender.weights import STEPS
from garmrec.search.walk import walk
from garmrec.vision import clutter, dinov2, features


def every_stage(recommender, start, user):
    return recommender.sketches(recommender.recommend(start, user))


def one_at_a_time(recommender, top, user, shoes):
    """The same models, with a loop where the product has a batch. Shoes stay one matrix."""
    encoded, taste = recommender.encoded(recommender.item(top)), recommender.tastes.of(user)
    ((entries, _),) = recommender.recall.read(encoded, recommender.ranking)
    scores, recall = {}, recommender.recall
    for number, entry in enumerate(entries[:, None]):
        near = recall.bottoms[recall._nearest.search(recall._seen(encoded.codes[0], entry), 8)[1]]
        row = next((row for row in near[0] if row not in scores), near[0, 0])
        scores[row] = sum(
            recommender.reranker.terms(
                encoded, taste.vector[None], np.array([[row]]), recommender.ranking
            ).values()
        )
        if number < 10:
            recommender.recall.sketches(encoded.codes[0], entry)
    outfitter, ranking, pairs = recommender.outfitter, recommender.ranking, []
    own = outfitter.own(outfitter.field("top", encoded, taste.code[None], {}), {}, ranking)
    pair = STEPS * outfitter.weights(ranking).match("bottom", "shoes") * outfitter.bits.match
    for place, row in enumerate(recommender.catalog.rows("bottom")):
        code = recommender.index.hashes(np.array([row]))[0]
        each = shoes @ np.float32(code * pair) + own["shoes"][0] + own["bottom"][0, place]
        pairs += [(place, column, each[column]) for column in np.argpartition(-each, 10)[:10]]
    listed = walk(np.array(pairs, int), 10, 1, outfitter.variety(ranking), np.zeros((0, 3), int))
    return sorted(scores, key=scores.get), listed


def phone_photo(inputs, top):
    """A catalog top on a busy backdrop, as a 12-megapixel JPEG with sensor noise."""
    recommender, rng = inputs.recommender, inputs.rng
    cutout = recommender.photo(
        recommender.catalog.photo(recommender.catalog.row("top", top))
    ).cutout
    scene, _ = clutter.paste(cutout, clutter.busy_backdrop(rng, 800, 600), rng)
    large = np.asarray(Image.fromarray(scene).resize((3000, 4000))) + rng.integers(
        -4, 5, (4000, 3000, 1)
    )
    file = io.BytesIO()
    Image.fromarray(large.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=92)
    return file.getvalue()


def started(words):
    return median(lambda _: subprocess.run(words, check=True, capture_output=True), range(3))


def measure(inputs):
    recommender, tops = inputs.recommender, inputs.tops(201)
    user = recommender.catalog.users["id"][0]
    shoes = recommender.index.hashes(recommender.catalog.rows("shoes")).astype(np.float32)
    slow = median(lambda top: one_at_a_time(recommender, top, user, shoes), tops[:15])
    yield faster(
        "every stage for a top",
        slow,
        median(lambda top: every_stage(recommender, top, user), tops[:60]),
        10,
    )

    every_top = recommender.catalog.ids[recommender.catalog.rows("top")]
    _, looped = once(lambda: [recommender.recommend(top) for top in every_top])
    _, batched = once(lambda: garmrec.recommend(all=True, catalog=inputs.catalog))
    yield faster("every top's outfits", looped, batched, 4)

    network, photos = dinov2.create().eval(), [phone_photo(inputs, top) for top in tops[:8]]

    @torch.no_grad()
    def decode_and_pass(data):
        small = Image.open(io.BytesIO(data)).resize((dinov2.SIDE,) * 2)
        return network(
            dinov2.normalise(features.as_tensor(torch.from_numpy(np.array(small))[None]))
        )

    ours = median(lambda data: every_stage(recommender, recommender.photo(data), user), photos * 2)
    yield faster(
        "every stage for a 12-megapixel photo", median(decode_and_pass, photos * 2), ours, 1
    )

    bare = started([sys.executable, "-c", "import torch, streamlit"])
    asking = [sys.executable, "-m", "garmrec", "recommend", "--json", "--catalog", inputs.catalog]
    first = started([*asking, "--top", tops[0]])
    yield within("command line, start to answer", first, bare, 2)
    many = started([*asking, *(word for top in tops for word in ("--top", top))])
    yield within("each further top", (many - first) / 200, bare, 0.015)
