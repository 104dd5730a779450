"""What the tests of the parts and of their training share."""

import pytest
import torch

from garmrec import presets
from garmrec.evaluation.sweeps.trial import Trial
from garmrec.training.session import Session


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


def same_weights(one, other):
    return all(
        torch.equal(a, b)
        for a, b in zip(one.state_dict().values(), other.state_dict().values(), strict=True)
    )
