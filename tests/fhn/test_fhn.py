import numpy as np
import pytest
import torch

from garmrec.catalog.catalog import Catalog
from garmrec.evaluation import held_out, score_figures
from garmrec.fhn.trainer import visual_semantic_loss
from garmrec.training import losses, pipeline
from garmrec.training.session import Session

FHN = ("fhn",)


def auc(recommender, metric="auc_matched"):
    held = held_out.of(recommender)
    scorers = {"": lambda own: recommender.stages.fhn_score(held.asked(own))}
    return score_figures.figures(held, scorers)[""][metric].values.mean()


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"fhn.weighting": "T0"},
        {"fhn.weighting": "T1"},
        {"fhn.weighting": "T2"},
        {"fhn.bits": 16},
        {"fhn.terms": "match"},
        {"fhn.terms": "taste", "fhn.pair_share": 0},
        {"fhn.loss": "bpr", "fhn.hard": 0.8},
        pytest.param({"fhn.modality": "text"}, marks=pytest.mark.downloads),
        pytest.param({"fhn.modality": "both"}, marks=pytest.mark.downloads),
    ],
    ids=str,
)
def test_every_fhn_setting_learns_the_rules(trial, changes):
    recommender = trial.changed({"fhn.epochs": 25, **changes}).trained(FHN)
    assert auc(recommender) > 0.66
    weighting, fhn = changes.get("fhn.weighting", "T3"), recommender.model.fhn
    if "fhn.terms" not in changes:
        assert bool((fhn.match_weights != 1).any()) == (weighting in ("T2", "T3"))
        assert bool((fhn.taste_weights != 1).any()) == (weighting in ("T1", "T3"))


@pytest.mark.downloads
def test_a_photo_is_scored_by_its_picture_alone(trial):
    recommender = trial.changed(
        {"fhn.modality": "both", "fhn.bits": 64, "fhn.pair_share": 0}
    ).trained()
    start = recommender.photo(recommender.catalog.photo(0))
    assert set(np.abs(start.encoded.hashes[0, :64])) == {2}
    assert not start.encoded.hashes[0, 64:].any()
    assert len(recommender.recommend(start).outfits) == 10


def test_alexnet_is_tuned_end_to_end(trial, tmp_path):
    changes = {
        "fhn.finetune": "alexnet",
        "fhn.pretrained": False,
        "fhn.epochs": 1,
        "fhn.hidden": 16,
        "fhn.rate": 1e-3,
    }
    few = Catalog(trial.catalog.manifest, outfits=trial.catalog.outfits[:16])
    session = Session(torch.device("cpu"), tmp_path, checkpoints=False)
    model = pipeline.train(few, trial.settings.changed(changes), session, parts=FHN)
    tuned = model.fhn.backbone.network.features[0].weight.clone()
    torch.manual_seed(0)
    start = model.add("fhn", for_training=True).backbone.network.features[0].weight
    assert 2e-4 < (tuned - start).abs().max() < 0.01


def test_losses_on_worked_cases():
    assert losses.ranking_loss(torch.tensor([1.0]), torch.tensor([1.0])) == pytest.approx(np.log(2))
    codes = torch.tensor([[1.0, 1], [1, -1]])
    assert visual_semantic_loss(codes, codes) == 0
    assert visual_semantic_loss(codes, codes.flip(0)) == pytest.approx(2 * 1.1)
