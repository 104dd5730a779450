"""Photo features, an FHN epoch, and MF on real ids."""

import itertools
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from torch.utils.data import DataLoader, TensorDataset

import garmrec
from benchmarks.figures import Figure, faster, median, once, shown
from garmrec import devices
from garmrec.catalog import records
from garmrec.catalog.catalog import Catalog
from garmrec.evaluation import metrics
from garmrec.fhn.trainer import FHNTask
from garmrec.mf import trainer as mf_trainer
from garmrec.model.item_reader import ItemReader
from garmrec.model.network import Items
from garmrec.settings import Settings
from garmrec.slots import SLOTS
from garmrec.training import data, loop, pipeline
from garmrec.training.outfit_task import Outfits
from garmrec.training.session import Session
from garmrec.vision import backbones, decode, dinov2, features
from garmrec.workspace import catalogs


def photo_features(inputs):
    """The baseline cleans and describes the same photos, in float32, from a DataLoader."""
    catalog = inputs.recommender.catalog
    rows = inputs.rng.choice(len(catalog.items), 384, replace=False)
    dinov2.frozen()
    reader = ItemReader(catalog, backbones.named("dinov2"))
    ours, quick = once(
        lambda: [s.features for _, seen in reader._seen(rows, "plain") for s in seen]
    )
    network = dinov2.create().eval()
    with mock.patch.multiple(dinov2, frozen=lambda _: network, fast_dtype=lambda _: torch.float32):

        def load(batch):
            photos = [decode.decode(catalog.photo(row)) for row in batch]
            return photos, [catalog.slot_of(row) for row in batch]

        loader = DataLoader(rows, 32, collate_fn=load)
        plain, slow = once(
            lambda: [s.features for batch in loader for s in features.see(*batch, reader.backbone)]
        )
    cosine = torch.cosine_similarity(
        *(torch.from_numpy(np.stack(f)).float() for f in (ours, plain))
    )
    return Figure(
        "photo features",
        slow / quick,
        2,
        f"{len(rows) / quick:.0f} against {len(rows) / slow:.0f} photos a second; mean "
        f"cosine of the features {cosine.mean():.4f}",
    )


def fhn_epoch(prepared, session):
    """The baseline is a float32 DataLoader loop over features that are already in memory."""
    catalog, model = prepared.catalog, prepared.model
    model.add("fhn", for_training=True)
    task = FHNTask(prepared)
    task.fitting = task.fitting.model_copy(update={"epochs": 5})
    _, quick = once(lambda: loop.fit(task, session, "benchmark"))
    outfits = records.having(prepared.train, "shoes")

    dataset = TensorDataset(
        *(prepared.items(outfits[slot]).features for slot in SLOTS),
        torch.tensor(outfits["user"]),
        torch.tensor(catalog.classes["group"][outfits["top"]]),
    )
    optimiser = torch.optim.AdamW(task.parameters())
    loader = DataLoader(dataset, task.fitting.batch, shuffle=True)

    def epoch(_):
        for *features_by_slot, users, groups in loader:
            pieces = dict(zip(SLOTS, map(Items, features_by_slot), strict=True))
            present = dict.fromkeys(SLOTS, torch.ones(len(users), dtype=torch.bool))
            optimiser.zero_grad()
            task.train()(Outfits(pieces, present, users, groups, users), 0.5).backward()
            optimiser.step()

    slow = median(epoch, range(5)) * len(prepared.train) / len(outfits)
    return faster("an FHN epoch", slow, quick / 5, 2)


def factorization(inputs):
    """Seconds of fitting until the valid rows' pairwise AUC is 0.85, from loaded tables."""
    from implicit.cpu.bpr import BayesianPersonalizedRanking
    from scipy import sparse

    if "iqon" not in catalogs.names():
        garmrec.import_catalog(inputs.data / "iqon-ids", "iqon")
    catalog = Catalog.open("iqon")
    rows = records.of_table(catalog.questions[catalog.questions["split"] == "valid"])
    prepared = data.TrainingData(catalog, Settings(fit_valid=False), devices.CPU, Path())
    model = prepared.model.add("mf")
    users, bottoms = rows["user"], prepared.known.rows(rows["bottom"])

    def auc(user_factors, bottom_factors):
        scores = (user_factors[users] * bottom_factors[bottoms]).sum(1) * (bottoms >= 0)
        return metrics.first_wins(scores.reshape(-1, 2)).mean()

    quick = median(lambda _: mf_trainer.start(prepared, prepared.train), range(3))
    reached = auc(model.tastes().detach().numpy(), model.bottoms.detach().numpy())
    worn = sparse.csr_matrix(
        (
            np.ones(len(prepared.train), np.float32),
            (prepared.train["user"], prepared.known.rows(prepared.train["bottom"])),
        )
    )
    best, setting = 15.0, None
    for factors, rate, penalty in itertools.product((64, 128), (0.02, 0.05, 0.1), (0.01, 0.03)):
        rival, spent = (
            BayesianPersonalizedRanking(factors, rate, penalty, iterations=10, random_state=0),
            0,
        )
        while spent < best:
            spent += once(lambda rival=rival: rival.fit(worn, show_progress=False))[1]
            if spent < best and auc(rival.user_factors, rival.item_factors) >= 0.85:
                best, setting = spent, f"{factors} factors, rate {rate}, regularisation {penalty}"
    if setting is None:
        print(
            f"MF reaches AUC {reached:.3f} in {shown(quick)}; implicit never reached 0.85.",
            file=sys.stderr,
        )
        return
    yield Figure(
        "MF to AUC 0.85",
        best / quick * (reached >= 0.85),
        2,
        f"{shown(quick)} (AUC {reached:.3f}) against {shown(best)}, {setting}",
    )


def measure(inputs):
    yield photo_features(inputs)
    served = inputs.recommender
    with tempfile.TemporaryDirectory() as folder:
        session = Session(devices.CPU, Path(folder), checkpoints=False)
        settings = served.model.settings.changed({"fit_valid": False})
        with pipeline.prepared(
            served.catalog, settings, session, parts=("projection",)
        ) as prepared:
            yield fhn_epoch(prepared, session)
    if inputs.data:
        yield from factorization(inputs)
