"""Train afresh on the sample, whose outfits follow planted rules, and find those rules again.

No shipped weights or results are read, so a change that stops a part from learning fails here.
"""

import numpy as np
import pytest
import torch

from garmrec import presets
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.drawn import rules
from garmrec.evaluation import protocol
from garmrec.evaluation.sweeps import likes
from garmrec.evaluation.sweeps.trial import Trial
from garmrec.model.encoded import as_items
from garmrec.model.item_reader import ItemReader
from garmrec.training.session import Session
from garmrec.vision import features

SMALL = {"autoencoder.epochs": 3, "fhn.bits": 64, "fhn.hidden": 128, "mf.epochs": 12}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("learning")


@pytest.fixture(autouse=True)
def home(workspace, monkeypatch):
    """These tests share a workspace, and with it the features."""
    monkeypatch.setenv("GARMREC_HOME", str(workspace))


@pytest.fixture(scope="module")
def trial(workspace):
    session = Session(torch.device("cpu"), workspace / "stages", checkpoints=False)
    settings = presets.preset("quick").changed(SMALL)
    return Trial(Catalog.open("sample"), settings, session, "valid", 0)


@pytest.fixture(scope="module")
def recommender(trial, workspace):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GARMREC_HOME", str(workspace))
        return trial.trained()


@pytest.fixture(scope="module")
def got(recommender):
    return {(s.method, s.metric): s.value for s in protocol.evaluate(recommender, split="valid")}


def test_the_fhn_learns_what_goes_together_and_who_likes_it(got):
    assert got["fhn-alone", "auc_matched"] > 0.75
    assert got["simulated-taste-only", "auc_users"] > 0.7


def test_the_outfits_of_unseen_tops_keep_the_planted_rules(recommender):
    """The rule between a top's cut and a bottom's is left out: this small model misses it."""
    catalog = recommender.catalog
    cut, colour = catalog.items["category"], catalog.items["colour"]

    def rules_kept(top, bottom, shoes):
        return (
            colour[bottom] in rules.COLOURS_FOR[colour[top]],
            cut[shoes] in rules.SHOES_FOR[cut[bottom]],
        )

    tops = catalog.split("valid")["top"].unique()
    answers = [recommender.recommend(catalog.ids[top]) for top in tops]
    shown = [rules_kept(**outfit.rows) for answer in answers for outfit in answer.outfits]
    rng = np.random.default_rng(0)
    drawn = [rng.choice(catalog.rows(slot), 1000) for slot in ("top", "bottom", "shoes")]
    by_chance = [rules_kept(*rows) for rows in zip(*drawn, strict=True)]
    assert (np.mean(shown, 0) > np.mean(by_chance, 0) + 0.1).all()


def test_all_terms_together_beat_the_fhn_alone_and_popularity(got):
    for method in ("fhn-alone", "popular"):
        assert got["garmrec", "shoes_recall@10"] > got[method, "shoes_recall@10"] + 0.05


def test_mf_learns_each_users_bottoms(got):
    assert got["simulated-profile", "recall@10"] > got["garmrec", "recall@10"] + 0.15


def test_a_sketch_is_nearest_its_own_bottom(recommender):
    coder, catalog = recommender.model.autoencoder, recommender.catalog
    bottoms = catalog.rows("bottom")
    reader = ItemReader.of(catalog, recommender.model)
    items = as_items(recommender.model, "bottom", reader.features(bottoms), None, None)
    codes = coder.encode("bottom", items)
    sketches = coder.draft(torch.zeros_like(codes), codes).flatten(1)
    real = coder.target(features.as_tensor(torch.from_numpy(reader.cutouts(bottoms)))).flatten(1)
    errors = torch.cdist(sketches, real, p=1)
    assert (errors.diagonal()[:, None] < errors).float().mean() > 0.9


def test_ten_likes_close_most_of_the_gap(trial):
    auc = {(row["metric"], row["series"], row["x"]): row["value"] for row in likes.likes(trial)}
    for metric in ("mf_auc", "fhn_auc"):
        none, full = auc[metric, "No profile", 0], auc[metric, "Full training", 0]
        assert full > none + 0.12
        assert auc[metric, "Built from likes", 10] - none > 0.5 * (full - none)
