import pytest
import torch
from trials import same_weights

from garmrec.catalog.catalog import Catalog
from garmrec.errors import DivergedError
from garmrec.training import data, losses, pipeline
from garmrec.training.session import Callback, Session


@pytest.mark.parametrize("part", ["fhn", "autoencoder", "mf"])
def test_a_resumed_training_ends_with_the_same_weights(trial, tmp_path, part):
    class Breaks(Callback):
        def curves(self, name, points):
            if name == part:
                raise KeyboardInterrupt

    session = Session(torch.device("cpu"), tmp_path / "broken", Breaks())
    with pytest.raises(KeyboardInterrupt):
        pipeline.train(trial.catalog, trial.settings, session)
    assert list(session.folder.glob(f"{part}-*.epoch"))
    session.callback = Callback()
    assert same_weights(
        pipeline.train(trial.catalog, trial.settings, session), trial.trained().model
    )


def test_streaming_gives_the_same_weights(trial, tmp_path, monkeypatch):
    held = trial.trained().model
    monkeypatch.setattr(data, "RESIDENT_BYTES", 0)
    assert same_weights(
        pipeline.train(
            trial.catalog, trial.settings, Session(torch.device("cpu"), tmp_path / "other")
        ),
        held,
    )


def test_held_out_outfits_change_nothing_but_the_seed_does(trial, tmp_path):
    changed = trial.catalog.outfits.copy()
    changed.loc[changed["split"] != "train", "bottom"] = trial.catalog.rows("bottom")[0]
    model = trial.trained().model
    assert same_weights(
        pipeline.train(
            Catalog(trial.catalog.manifest, outfits=changed), trial.settings, trial.session
        ),
        model,
    )
    assert not same_weights(trial.changed({"seed": 1}).trained().model, model)


def test_nan_has_a_name(trial, monkeypatch):
    monkeypatch.setattr(losses, "batch_ranking_loss", lambda scores, _: scores.sum() * torch.nan)
    with pytest.raises(DivergedError, match=r"fhn\.rate"):
        trial.trained(("fhn",))
