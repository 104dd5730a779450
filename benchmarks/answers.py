"""One answer: for a catalog top, for a large photo, and from a cold start."""

import io
import subprocess
import sys

import numpy as np
import torch
from PIL import Image

import garmrec
from benchmarks.figures import faster, median, once, within
from garmrec.vision import clutter, dinov2, features


def every_stage(recommender, start, user):
    return recommender.sketches(recommender.recommend(start, user))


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
