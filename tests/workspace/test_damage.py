"""Damage to one stored file stops only what needs that file, with a message."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import objects, write
from ranges import Range, trained

import garmrec
from garmrec.catalog.catalog import Catalog
from garmrec.cli import main
from garmrec.errors import GarmrecError
from garmrec.evaluation import case_table
from garmrec.evaluation.sweeps import results
from garmrec.model.item_reader import ItemReader
from garmrec.vision import backbones
from garmrec.workspace import atomic, catalogs, runs


@pytest.fixture
def source(tmp_path):
    folder = Range(tmp_path / "shop").write()
    garmrec.import_catalog(folder, "shop")
    return folder


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def test_a_damaged_record_stops_no_other_catalog(source, capsys):
    hurt = garmrec.import_catalog(source, "hurt")
    run = trained("hurt")
    cut(run.folder / "run.json")
    assert runs.on_show() == ["sample"]
    with pytest.raises(GarmrecError, match="run.json is damaged"):
        garmrec.load("hurt")
    assert trained("hurt").id == garmrec.load("hurt").run_id
    cut(hurt.folder / "catalog.json")
    assert trained("shop") and runs.on_show() == ["shop", "sample"]
    for what, words in (("catalogs", "hurt/catalog.json"), ("runs", f"{run.id}/run.json")):
        assert main(["list", what, "--json"]) == 0
        out, err = capsys.readouterr()
        assert len(objects(out)) >= 2 and f"{words} is damaged" in err
    with pytest.raises(GarmrecError, match="catalog.json is damaged.*--replace"):
        garmrec.load("hurt")
    lost = []
    assert garmrec.import_catalog(source, "hurt", replace=True, confirm=lost.extend).uid == hurt.uid
    assert "history cannot be kept" in lost[0]
    assert garmrec.evaluate("hurt")


@pytest.mark.parametrize("file", ["items", "outfits", "photos"])
@pytest.mark.parametrize("harm", [cut, lambda path: path.unlink()])
def test_a_damaged_table_or_pack_is_named_and_a_replace_repairs_it(source, file, harm):
    harm(next(catalogs.manifest("shop").folder.glob(f"{file}-*")))
    with pytest.raises(GarmrecError, match=f"shop/{file}-.* is damaged"):
        garmrec.list_tops("shop")
        Catalog.open("shop").photo(12)
    garmrec.import_catalog(source, "shop", replace=True)
    assert Catalog.open("shop").photo(12)


def garble_the_end(path):
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2].ljust(len(data), b"\xff"))


def block_the_folder(path):
    shutil.rmtree(path.parent)
    write(path.parent, "a file is in the way, which stops root too")


@pytest.mark.parametrize(
    "harm", [cut, garble_the_end, lambda path: write(path, "junk" * 99), block_the_folder]
)
def test_features_are_computed_again_if_their_cache_fails(source, harm):
    def features():
        reader, rows = ItemReader(Catalog.open("shop"), backbones.named("none")), np.arange(13)
        reader.prepare(rows)
        return reader.cache.path, reader.features(rows), reader.cutouts(rows)

    path, *expected = features()
    harm(path)
    assert all(map(np.array_equal, features()[1:], expected, strict=True))
    if harm is not block_the_folder:
        assert not len(
            ItemReader(Catalog.open("shop"), backbones.named("none")).missing(np.arange(13))
        )


def test_a_table_is_computed_again_if_its_cache_fails(sample):
    table = pd.DataFrame({"value": [1]})
    case_table._kept(sample, "scores", lambda: table)
    for harm in (cut, block_the_folder):
        harm(case_table.cache_path(sample, "scores"))
        assert case_table._kept(sample, "scores", lambda: table).equals(table)


def test_a_damaged_sweep_table_is_named():
    run = runs.Run("hurt", "Hurt", "sample", "quick", {}, "cpu", sweep="bits")
    write(run.folder / "results.parquet", "PAR1")
    with pytest.raises(GarmrecError, match="results.parquet is damaged"):
        results.read(run)


@pytest.mark.parametrize("name", [".", "", "..", "folder"])
def test_a_folder_is_no_file_to_write(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder").mkdir()
    with pytest.raises(GarmrecError, match="is a folder"):
        atomic.write_bytes(Path(name), b"")
