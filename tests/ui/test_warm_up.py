import shutil

import garmrec
from garmrec.model.item_reader import ItemReader
from garmrec.recommender import opening
from garmrec.ui import warm_up


def test_a_starting_server_leaves_many_photos_to_the_page(tiny, home, monkeypatch):
    shutil.rmtree(home / "cache")
    monkeypatch.setattr(ItemReader, "_chunk", 8)
    monkeypatch.setattr(opening, "_loaded", type(opening._loaded)())
    monkeypatch.setattr(warm_up, "_SECONDS_FOR_FIRST_CLICKS", 0)
    warm_up._load()
    assert opening.loaded("tiny") is None
    assert len(garmrec.recommend(catalog="tiny", top="t001").outfits) == 10
