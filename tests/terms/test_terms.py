import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch

import garmrec
from garmrec import settings
from garmrec.model.item_reader import item_keys
from garmrec.terms import trainer
from garmrec.terms.cloth import Cloth
from garmrec.vision import features
from garmrec.vision.backbones import Identity, Widths


@pytest.mark.parametrize("widths", [Widths(5), Widths(0, (3,)), Widths(7, (8, 200, 30, 90))])
def test_the_cloth_term_finds_matching_sets_at_any_width(widths):
    torch.manual_seed(0)
    tops = torch.randn(300, widths.total + sum(features.PLAIN_PARTS))
    bottoms = tops + 0.1 * torch.randn_like(tops)
    if widths.taps:  # then the taps alone must tell, since the colours are unrelated
        bottoms[:, widths.total :] = torch.randn(300, sum(features.PLAIN_PARTS))
    cloth = Cloth(settings.Settings(), SimpleNamespace(backbone=Identity("any", "", widths)))
    cloth.fit(tops, bottoms, torch.zeros(300))
    likeness = cloth("top", tops) @ cloth("bottom", bottoms).T
    assert likeness.diagonal().mean() > likeness.mean() + 0.1
    assert cloth.evidence(likeness.diagonal().numpy()).mean() > 0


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


def test_the_blend_finds_planted_weights():
    torch.manual_seed(0)
    planted = torch.tensor([0.3, 1.6, -0.8, 0.0, 0.6, 0.0, 0.0, 0.0])
    signals = torch.randn(3000, 30, len(planted))
    chosen = torch.multinomial((signals @ planted).softmax(1), 1)
    order = (torch.arange(30) + chosen) % 30
    signals = signals.gather(1, order[..., None].expand_as(signals))
    weights = trainer._weights(trainer.Choices(signals, torch.ones(3000, 30, dtype=torch.bool)))
    assert torch.allclose(weights, planted, atol=0.08)


def test_the_blend_is_fitted_on_tops_that_its_terms_never_saw(trial, monkeypatch):
    judged, choices = [], trainer._choices

    def spy(index, slot, outfits, rng):
        judged.append(
            (set(item_keys(index.catalog, outfits["top"])), set(index.model.metadata.tops))
        )
        return choices(index, slot, outfits, rng)

    monkeypatch.setattr(trainer, "_choices", spy)
    model = trial.changed({"blend.folds": 2}).trained(("blend",)).model
    assert len(judged) == 4
    for held, learned in judged:
        assert held and held.isdisjoint(learned) and held | learned == set(model.metadata.tops)
