"""How many of ten bottoms survive a small change: python benchmarks/steadiness.py --catalog NAME"""

import argparse
import io

import numpy as np
from PIL import Image, ImageOps

import garmrec
from garmrec.workspace.profiles import Profile


def saved(picture, **options):
    file = io.BytesIO()
    picture.save(file, **options)
    return file.getvalue()


def kept(one, other):
    """In the outfits, and in the reordered bottoms."""
    outfits = [{outfit.ids["bottom"] for outfit in answer.outfits} for answer in (one, other)]
    ranked = [{bottom.id for bottom in answer.ranked} for answer in (one, other)]
    return len(outfits[0] & outfits[1]), len(ranked[0] & ranked[1])


def changes(recommender, top, other_top):
    """Pairs of answers that should be nearly the same."""
    catalog = recommender.catalog
    picture = Image.open(io.BytesIO(catalog.photo(top))).convert("RGB")

    def upload(data):
        return recommender.recommend(recommender.photo(data))

    by_id, uploaded = recommender.recommend(catalog.ids[top]), upload(catalog.photo(top))
    yield "A mirrored photo", uploaded, upload(saved(ImageOps.mirror(picture), format="PNG"))
    for quality in (85, 95):
        again = upload(saved(picture, format="JPEG", quality=quality))
        yield f"A JPEG saved again at quality {quality}", uploaded, again
    yield "The photo in place of the id", by_id, uploaded
    best = recommender.recommend(catalog.ids[other_top]).outfits[0].ids
    pieces = {slot: item for slot, item in best.items() if slot != "top"}
    for name, liked in (("like", True), ("rejection", False)):
        profile = Profile("one", catalog.manifest.uid, name, [{"pieces": pieces, "liked": liked}])
        yield (
            f"One {name} of another top's outfit",
            by_id,
            recommender.recommend(catalog.ids[top], profile),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--catalog", default="sample")
    parser.add_argument("--tops", type=int, default=100, help="how many tops of the valid split")
    options = parser.parse_args()
    recommender, found = garmrec.load(options.catalog), {}
    tops = recommender.catalog.split("valid")["top"].unique()
    tops = np.random.default_rng(0).permutation(tops)[: options.tops]
    for top, other_top in zip(tops, np.roll(tops, 1), strict=True):
        for name, before, after in changes(recommender, top, other_top):
            found.setdefault(name, []).append(kept(before, after))
    for name, counts in found.items():
        outfits, ranked = np.mean(counts, 0)
        print(f"{name}: {outfits:.1f} of the outfits', {ranked:.1f} of the second row's")


if __name__ == "__main__":
    main()
