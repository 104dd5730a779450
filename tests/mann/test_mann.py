import pytest
import torch

from garmrec import presets
from garmrec.catalog.catalog import Catalog
from garmrec.evaluation.sweeps.trial import Trial
from garmrec.mann.memory import controller_loss


@pytest.mark.parametrize("joint", [True, False])
def test_the_papers_autoencoder_has_the_stated_shape(trial, joint):
    changes = {n: v for n, v in presets.PRESETS["paper"][1].items() if not n.startswith("fhn")}
    few = Catalog(trial.catalog.manifest, outfits=trial.catalog.outfits[:60])
    paper = Trial(
        few,
        trial.settings.changed(
            changes
            | {"epochs": 1, "autoencoder.epochs": 1, "memory.epochs": 1, "autoencoder.joint": joint}
        ),
        trial.session,
        "test",
        0,
    )
    recommender = paper.trained()
    assert recommender.model.memory.values.shape[1] == 32 * 6 * 6
    assert recommender.sketches(recommender.recommend("t001")).shape == (10, 150, 150, 4)
    coder, code = recommender.model.autoencoder, torch.rand(1, 1152)
    assert torch.equal(coder.draft(code, code), coder.draft(code + 1, code)) != joint


def test_the_controller_keeps_what_memory_lacks(trial):
    """The memory is small, because a random half of these pairs can hold every bottom too."""
    controlled = trial.changed({"memory.share": 0.2}).trained().model.memory
    everything = trial.changed({"memory.writes": "all"}).trained().model.memory
    random = (
        trial.changed(
            {"memory.writes": "random", "memory.share": len(controlled) / len(everything)}
        )
        .trained()
        .model.memory
    )
    assert len(everything) == len(trial.catalog.split("train").drop_duplicates(["top", "bottom"]))
    assert len(controlled) == len(random) <= 0.2 * len(everything)
    kept, by_chance, worn = (
        len(m.outfits[:, 1].unique()) for m in (controlled, random, everything)
    )
    assert kept == worn > by_chance
    low, high = controlled.controller(torch.tensor([0.05, 0.95]))
    assert low < 0.05 and high > 0.95


def test_a_small_memory_keeps_the_most_worn_bottoms(trial):
    def wears_covered(changes):
        model = trial.changed({"memory.share": 0.05, **changes}).trained().model
        return model.worn[model.memory.outfits[:, 1].unique()].sum()

    by_demand = wears_covered({})
    assert by_demand > wears_covered({"memory.writes": "random"})
    assert by_demand > wears_covered({"memory.demand": False})


def test_the_controllers_loss_on_a_worked_case():
    loss = controller_loss(error=torch.tensor([0.9]), write=torch.tensor([0.2]))
    assert loss == pytest.approx(0.9 * 0.8 + 0.1 * 0.2)
