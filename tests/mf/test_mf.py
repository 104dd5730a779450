import numpy as np
import pytest
from helpers import write_csv

import garmrec
from garmrec.errors import GarmrecError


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
