import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import write_csv

import garmrec
from garmrec import presets, settings
from garmrec.catalog.catalog import Catalog
from garmrec.errors import DivergedError, GarmrecError
from garmrec.evaluation import outfits
from garmrec.evaluation.held_out import HeldOut
from garmrec.evaluation.sweeps.trial import Trial
from garmrec.model import stored_model
from garmrec.model.item_reader import item_keys
from garmrec.terms import blend_training
from garmrec.training import data, losses, pipeline
from garmrec.training.session import Callback, Session

FHN = ("fhn",)


@pytest.fixture
def trial(tiny, tmp_path):
    session = Session(torch.device("cpu"), tmp_path / "stages")
    return Trial(
        tiny.catalog,
        presets.preset("quick").changed({"autoencoder.epochs": 2}),
        session,
        "test",
        0,
    )


def auc(recommender, metric="auc_matched"):
    held = HeldOut(recommender)
    scorers = {"": lambda own: recommender.fhn_score(held.asked(own))}
    return outfits.figures(held, scorers)[""][metric].values.mean()


def same_weights(one, other):
    return all(
        torch.equal(a, b)
        for a, b in zip(one.state_dict().values(), other.state_dict().values(), strict=True)
    )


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


def test_the_blend_finds_planted_weights():
    torch.manual_seed(0)
    planted = torch.tensor([0.3, 1.6, -0.8, 0.0, 0.6, 0.0, 0.0, 0.0])
    signals = torch.randn(3000, 30, len(planted))
    chosen = torch.multinomial((signals @ planted).softmax(1), 1)
    order = (torch.arange(30) + chosen) % 30
    signals = signals.gather(1, order[..., None].expand_as(signals))
    weights = blend_training._weights(
        blend_training.Choices(signals, torch.ones(3000, 30, dtype=torch.bool))
    )
    assert torch.allclose(weights, planted, atol=0.08)


def test_the_blend_is_fitted_on_tops_that_its_terms_never_saw(trial, monkeypatch):
    judged, choices = [], blend_training._choices

    def spy(index, slot, outfits, rng):
        judged.append(
            (set(item_keys(index.catalog, outfits["top"])), set(index.model.metadata.tops))
        )
        return choices(index, slot, outfits, rng)

    monkeypatch.setattr(blend_training, "_choices", spy)
    model = trial.changed({"blend.folds": 2}).trained(("blend",)).model
    assert len(judged) == 4
    for held, learned in judged:
        assert held and held.isdisjoint(learned) and held | learned == set(model.metadata.tops)


@pytest.mark.downloads
def test_a_group_is_taken_from_its_label_or_guessed_from_the_photo(source, tmp_path):
    seasons = shutil.copytree(source, tmp_path / "seasons")
    items = pd.read_csv(seasons / "items.csv")
    items["group"] = np.where(
        items["colour"].isin(["black", "navy", "brown", "green"]), "winter", "summer"
    )
    items.to_csv(seasons / "items.csv", index=False)
    worn = pd.read_csv(seasons / "outfits.csv")
    groups = worn["item"].map(items.set_index("id")["group"]).groupby(worn["outfit"])
    worn[groups.transform("nunique") == 1].to_csv(seasons / "outfits.csv", index=False)
    garmrec.import_catalog(seasons, "seasons")
    garmrec.train("seasons", preset="quick", epochs=2, device="cpu")
    recommender = garmrec.load("seasons")
    catalog, group = recommender.catalog, recommender.catalog.items["group"]
    assert recommender.model.metadata.groups == ["summer", "winter"]
    for top in catalog.rows("top")[:12]:
        best = recommender.recommend(catalog.ids[top]).outfits[0]
        assert {group[row] for row in best.rows.values()} == {group[top]}
        assert best.terms["group"] > 0
    tops = catalog.rows("top")[::5]
    guessed = [recommender.photo(catalog.photo(top)).encoded.groups[0] for top in tops]
    assert np.max(guessed) < 127
    assert np.mean(np.argmax(guessed, 1) == (group[tops] == "winter")) > 0.7


def test_losses_on_worked_cases():
    assert losses.controller_loss(torch.tensor([0.9]), torch.tensor([0.2])) == pytest.approx(
        0.9 * 0.8 + 0.1 * 0.2
    )
    assert losses.ranking_loss(torch.tensor([1.0]), torch.tensor([1.0])) == pytest.approx(np.log(2))
    codes = torch.tensor([[1.0, 1], [1, -1]])
    assert losses.visual_semantic_loss(codes, codes) == 0
    assert losses.visual_semantic_loss(codes, codes.flip(0)) == pytest.approx(2 * 1.1)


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
    stored_model.write(model, tmp_path / "stored")
    assert same_weights(stored_model.read(tmp_path / "stored")[0], model)


def test_nan_has_a_name(trial, monkeypatch):
    monkeypatch.setattr(losses, "batch_ranking_loss", lambda scores, _: scores.sum() * torch.nan)
    with pytest.raises(DivergedError, match=r"fhn\.rate"):
        trial.trained(FHN)


@pytest.mark.parametrize(
    "changes",
    [
        {"fhn.bits": 12},
        {"epochs": 0},
        {"nonsense": 1},
        {"fhn.rate": "nan"},
        {"memory.error": "pixels"},
    ],
    ids=str,
)
def test_settings_are_checked(changes):
    with pytest.raises(GarmrecError):
        settings.Settings().changed(changes)


def test_ids_alone_train_and_say_that_they_have_no_pictures(tmp_path):
    rng = np.random.default_rng(0)
    for split, count in (("train", 3000), ("valid", 400), ("test", 400)):
        users = rng.integers(120, size=count)
        bottoms = users % 4 * 100 + rng.integers(100, size=count)  # four tastes
        write_csv(
            tmp_path / f"{split}.csv",
            np.c_[users, rng.integers(900, size=count), bottoms, rng.integers(400, size=count)],
        )
    garmrec.import_catalog(tmp_path, "ids")
    garmrec.train("ids", device="cpu")
    got = {(s.method, s.metric): s.value for s in garmrec.evaluate("ids", against="popular")}
    assert got["difference", "pairwise_auc"] > 0.2
    assert garmrec.sweep("ids", "likes", device="cpu").state == "done"  # it fits no blend on valid
    assert got["garmrec", "pairwise_auc_new"] > 0.8 > 0.6 > got["popular", "pairwise_auc_new"]
    assert got["garmrec", "pairwise_auc"] > got["worn-before", "pairwise_auc"]
    with pytest.raises(GarmrecError, match="fitted on the valid split"):
        garmrec.evaluate("ids", split="valid")
    with pytest.raises(GarmrecError, match="cannot show pictures"):
        garmrec.recommend(catalog="ids", top="1")
