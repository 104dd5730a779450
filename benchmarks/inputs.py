"""What the benchmarks run on: Mango if the real data is given, or else the drawn sample."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

import garmrec
from garmrec import workspace
from garmrec.catalog import builder
from garmrec.fhn import products
from garmrec.jobs.catalogs import borrow_model
from garmrec.workspace import catalogs, runs


@dataclass
class Inputs:
    data: Path | None
    rng: np.random.Generator

    @property
    def catalog(self):
        if self.data is None:
            return "sample"
        if "mango" not in catalogs.names():
            garmrec.import_catalog(self.data / "mango", "mango")
        if runs.active_id(catalogs.manifest("mango")) is None:
            garmrec.train("mango", device="cpu")
        return "mango"

    @property
    def recommender(self):
        return garmrec.load(self.catalog)

    def tops(self, count):
        catalog = self.recommender.catalog
        return list(catalog.ids[self.rng.choice(catalog.rows("top"), count, replace=False)])

    def large(self, count=100_000):
        """A catalog of that many items. Photos repeat; codes are disturbed to differ."""
        if "large" in catalogs.names():
            return "large"
        source = self.recommender
        manifest, items = source.catalog.manifest, source.catalog.items
        more = items.sample(count - len(items), replace=True, random_state=0)
        more = more.assign(id=[f"copy-{number}" for number in range(len(more))])
        folder = shutil.copytree(manifest.folder, workspace.folder("catalogs") / "large")
        grown = pd.concat([items, more], ignore_index=True)
        grown.to_parquet(folder / manifest.files["items"])
        replace(
            manifest,
            folder=folder,
            uid="large",
            counts=manifest.counts | builder.item_counts(grown),
        ).write()
        borrow_model("large", manifest.name)
        large = garmrec.load("large")
        arrays, new = large.index.arrays, slice(len(items), None)
        arrays["bits"][new] ^= np.packbits(
            self.rng.random((len(more), 8 * arrays["bits"].shape[1])) < 0.1, axis=1
        )
        arrays["codes"][new] += self.rng.normal(0, 0.15, arrays["codes"][new].shape)
        bottoms, shoes = large.catalog.rows("bottom"), large.catalog.rows("shoes")
        weighted = large.index.hashes(bottoms) * large.stages.outfitter.bits.match
        arrays["best"][bottoms], arrays["best"][shoes] = products.maxima(
            weighted, large.index.hashes(shoes)
        )
        large.index.write(workspace.home() / "cache" / "index" / f"{large.run_id}-{large.token}")
        return "large"
