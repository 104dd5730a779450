import os
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, needs_real_data, swatch, write

import garmrec
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.evaluation import held_out, negatives
from garmrec.slots import PIECES


def imported(folder, layout, **options):
    made = garmrec.import_catalog(folder, "made", **options)
    assert made.layout == layout
    return Catalog(made)


def worn(catalog):
    ids = np.append(catalog.ids, "")
    return [
        (*ids[[o.top, o.top2, o.bottom, o.shoes]], o.split) for o in catalog.outfits.itertuples()
    ]


def test_mango(tmp_path):
    root = tmp_path / "download" / "datathon"
    products = (
        "cod_modelo_color,des_color_specification_esp,des_agrup_color_eng,"
        "des_product_category,des_product_family,des_product_type,des_filename\n"
    )
    for n, (item, category, family, year) in enumerate(
        [
            ("1-01", "Tops", "Shirt", 2020),
            ("1-02", "Tops", "Shirt", 2019),
            ("2-01", "Bottoms", "Jeans", 2019),
            ("3-01", "Other", "Footwear", 2024),
            ("4-01", "Other", "Bags", 2019),
        ]
    ):
        products += (
            f"{item},NEGRO,GREY,{category},{family},{family},datathon/images/{year}_{item}.jpg\n"
        )
        write(root / "images" / f"{year}_{item}.jpg", swatch(n))
    write(root / "dataset" / "product_data.csv", products)
    write(
        root / "dataset" / "outfit_data.csv",
        "cod_outfit,cod_modelo_color\n1,1-01\n1,1-02\n1,2-01\n1,3-01\n1,4-01\n2,3-01\n3,1-01\n3,2-01\n3,3-01\n",
    )
    write(root / "dataset" / "splits.csv", "top_model,split\n1,valid\n")
    catalog = imported(root.parent, "mango")
    assert worn(catalog) == [
        ("1-01", "", "2-01", "3-01", "valid"),
        ("1-02", "", "2-01", "3-01", "valid"),
    ]
    assert catalog.items["group"].tolist() == ["2019", "2019", "2019", "2023"]
    assert (catalog.caption(0), catalog.items["colour"][0]) == ("Black shirt", "GREY")
    assert catalog.choices("top", "colour") == ["Black"]
    assert {kind["cause"]: kind["cases"] for kind in catalog.manifest.report["skipped"]} == {
        "products that are not a top, bottom or shoes": ["4-01"],
        "outfit rows whose item is not a top, bottom or shoes": ["outfit_data.csv, row 6: 4-01"],
        "outfits without both a top and a bottom": ["2"],
        "outfits that repeat an earlier one": ["3"],
    }
    assert catalog.sources.to_numpy().tolist() == [[0, "1"], [1, "1"], [0, "3"]]


@pytest.mark.parametrize(
    ("caption", "shade"),
    [
        ("Black jeans", "Black"),
        ("Dark marl grey sweater", "Grey"),
        ("Off-white T-shirt", "White"),
        ("Sand trousers", "Beige"),
        ("Blue-black jeans", "Blue"),
        ("Misterio skirt", "Brown"),
    ],
)
def test_a_mango_catalog_of_format_1_takes_its_shades_from_its_captions(tmp_path, caption, shade):
    write(tmp_path / "old" / "a.jpg", swatch(0))
    write(tmp_path / "old" / "items.csv", f"id,slot,image,text,colour\n1,top,a.jpg,{caption},BROWN")
    made = garmrec.import_catalog(tmp_path / "old", "old")
    path = made.folder / made.files["items"]
    pd.read_parquet(path).drop(columns=["shade", "added", "loose"]).to_parquet(path)
    assert Catalog(made).choices("top", "colour") == ["BROWN"]
    mango = Catalog(replace(made, layout="mango"))
    assert (mango.choices("top", "colour"), mango.items["colour"][0]) == ([shade], "BROWN")


@pytest.fixture
def iqon(tmp_path):
    kinds = {1: "ニット", 2: "スカート", 3: "パンプス", 4: "バッグ", 5: "ロングパンツ"}
    for user, outfit, items in ((10, 100, [1, 2, 3, 4]), (11, 101, [1, 5])):
        folder = tmp_path / "iqon" / "IQON3000" / "IQON3000" / str(user) / str(outfit)
        entries = [
            {"itemId": i, "itemName": f"品 {i}", "category x color": f"{kinds[i]} × 灰色（グレー）"}
            for i in items
        ]
        write(folder / f"{outfit}.json", {"setId": outfit, "user": user, "items": entries})
        for item in items:
            write(folder / f"{item}_m.jpg", swatch(item))
    write(folder.parent / "102" / "102.json", "{broken")
    return tmp_path / "iqon"


def test_iqon3000(iqon):
    catalog = imported(iqon, "iqon3000")
    assert [outfit[:4] for outfit in worn(catalog)] == [("1", "", "2", "3"), ("1", "", "5", "")]
    assert catalog.items.loc[1, ["category", "colour"]].tolist() == ["スカート", "灰色（グレー）"]
    assert catalog.users["id"].tolist() == ["10", "11"]
    assert ["102"] in [kind["cases"] for kind in catalog.manifest.report["skipped"]]


def test_iqon3000_with_official_rows_and_an_id_in_two_slots(iqon):
    for split, row in (("train", "10,1,2,5"), ("valid", "11,1,5,2"), ("test", "11,5,2,5")):
        write(iqon / f"{split}.csv", row + "\n")
    catalog = imported(iqon, "iqon3000")
    assert worn(catalog) == [
        ("1", "", "2", "3", "train"),
        ("1", "", "5", "", "valid"),
        ("5", "", "2", "", "test"),
    ]
    assert catalog.row("top", "5") != catalog.row("bottom", "5")
    assert catalog.sources.to_numpy().tolist() == [[0, "100"], [1, "101"]]
    assert catalog.questions["true"].tolist() == [True, False] * 2


@pytest.fixture
def polyvore_u(tmp_path):
    rng, folder, vectors = np.random.default_rng(0), tmp_path / "u" / "tuples_519", {}
    for s, slot in enumerate(("top", "bottom", "shoe")):
        names = [f"{s}{n:039x}.jpg" for n in range(12)]
        write(folder / f"image_list_{slot}", "\n".join(names))
        for n, name in enumerate(names):
            write(tmp_path / "u" / "images" / "291x291" / name, swatch(12 * s + n))
            vectors[name] = rng.normal(size=20).astype(np.float32)

    def rows(count, each=1):
        lines = ["user,top,top,bottom,shoe"]
        for n in range(count):
            tuples = [
                [
                    n % 3,
                    rng.integers(12),
                    rng.integers(12) if n % 2 else -1,
                    *rng.integers(12, size=2),
                ]
                for _ in range(each)
            ]
            lines.append(",".join(str(value) for one in tuples for value in one))
        return "\n".join(lines)

    for split in ("train", "val", "test"):
        for kind, count in (("posi", 30), ("nega", 90), ("nega_hard", 60)):
            write(folder / f"tuples_{split}_{kind}", rows(count))
    write(folder / "fill_in_blank_test", rows(9, 4))
    write(tmp_path / "u" / "sentence_vector" / "semantic.pkl", pickle.dumps(vectors, 2))
    return tmp_path / "u"


def test_polyvore_u_trains_with_two_tops_and_is_judged_on_its_own_questions(polyvore_u):
    catalog = imported(polyvore_u, "polyvore-u")
    assert (catalog.outfits["top2"] >= 0).mean() == 0.5
    assert catalog.text_vectors.shape == (36, 20)
    garmrec.train("made", preset="quick", epochs=2, settings={"fhn.modality": "both"}, device="cpu")
    trials = negatives.trials(held_out.of(garmrec.load("made")))
    assert (
        len(trials[""].negatives),
        len(trials["_users"].negatives),
        len(trials[""].questions),
    ) == (90, 60, 8)  # the true outfit of one question copies a training pair
    assert {"auc", "ndcg_users", "fitb", "recall@10"} <= {
        score.metric for score in garmrec.evaluate("made")
    }


def test_a_removed_item_takes_its_vector_and_its_whole_questions_along(polyvore_u):
    def questions(catalog):
        table = catalog.questions
        ids = table[PIECES].map(lambda row: catalog.ids[row] if row >= 0 else "")
        keys = [table[key] for key in ("kind", "split", "number")]
        return {key: own.to_numpy().tolist() for key, own in ids.groupby(keys)}

    before = imported(polyvore_u, "polyvore-u")
    assert not garmrec.import_catalog(polyvore_u, "made", replace=True).steps
    after = Catalog(garmrec.remove("made", gone := before.ids[3]))
    assert np.array_equal(after.text_vectors, np.delete(before.text_vectors, 3, axis=0))
    whole = {key: own for key, own in questions(before).items() if gone not in np.ravel(own)}
    assert questions(after) == whole != questions(before)


def test_a_pickle_cannot_run_anything(polyvore_u, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made by the pickle"),)

    write(polyvore_u / "sentence_vector" / "semantic.pkl", pickle.dumps({"a": MakesAFolder()}))
    with pytest.raises(GarmrecError, match="not a plain set of arrays"):
        garmrec.import_catalog(polyvore_u, "made")
    assert not (tmp_path / "made by the pickle").exists()


def test_polyvore_u_with_its_photos_still_packed(polyvore_u):
    unpacked = garmrec.import_catalog(polyvore_u, "unpacked")
    photos = polyvore_u / "images" / "291x291"
    shutil.make_archive(photos, "gztar", photos.parent, photos.name)
    shutil.rmtree(photos)
    assert garmrec.import_catalog(polyvore_u, "packed").fingerprint == unpacked.fingerprint
    assert [path.name for path in photos.parent.iterdir()] == ["291x291.tar.gz"]


@pytest.mark.parametrize("photos_as", ["files", "records", "bytes"])
def test_polyvore_outfits(tmp_path, photos_as):
    kinds = {"1": "tops", "2": "bottoms", "3": "shoes", "4": "bags"}
    write(
        tmp_path / "p" / "polyvore_item_metadata.json",
        {
            i: {"url_name": f"thing {i}", "title": "", "category_id": "7", "semantic_category": k}
            for i, k in kinds.items()
        },
    )
    for split, items in (("train", "12"), ("validation", "14"), ("test", "3")):
        photos = [swatch(int(item)) for item in items]
        if photos_as == "files":
            for item, photo in zip(items, photos, strict=True):
                write(tmp_path / "p" / "images" / f"{item}.jpg", photo)
            continue
        cells = photos if photos_as == "bytes" else [{"bytes": p, "path": None} for p in photos]
        path = write(tmp_path / "p" / "data" / "nondisjoint" / f"{split}.parquet", b"")
        pd.DataFrame({"item_id": list(items), "image": cells}).to_parquet(path)
    for split, items in (("train", "1234"), ("valid", "14"), ("test", "129")):
        write(
            tmp_path / "p" / "nondisjoint" / f"{split}.json",
            [{"set_id": split, "items": [{"item_id": i, "index": 1} for i in items]}],
        )
    catalog = imported(tmp_path / "p", "polyvore-outfits")
    assert worn(catalog) == [("1", "", "2", "3", "train"), ("1", "", "2", "", "test")]
    assert (catalog.caption(0), catalog.photo(2)) == ("thing 1", swatch(3))
    if photos_as != "files":
        write(path, "version 1")
        with pytest.raises(GarmrecError, match="test.parquet is not a whole Parquet file"):
            garmrec.import_catalog(tmp_path / "p", "other")


def test_maryland_goes_by_the_json_and_joins_items_by_tid(tmp_path):
    for split, outfit, bottom in (("train", 1, 20), ("test", 2, 21)):
        entries = [
            {"index": i, "name": "x", "categoryid": c, "image": f"img?.out=jpg&tid={t}"}
            for i, c, t in ((1, 17, 10), (4, 27, bottom), (5, 64, 30))
        ]
        write(
            tmp_path / "m" / "label" / f"{split}_no_dup.json",
            [{"set_id": str(outfit), "items": entries}],
        )
        for index in (0, 4) if outfit == 1 else (1, 4):
            write(
                tmp_path / "m" / "images" / str(outfit) / f"{index}.jpg",
                swatch(outfit * 10 + index),
            )
    write(tmp_path / "m" / "category_id.txt", "17 Blouses\n27 Jeans\n")
    catalog = imported(tmp_path / "m", "maryland")
    assert worn(catalog) == [("10", "", "20", "", "train"), ("10", "", "21", "", "test")]
    assert catalog.items["category"].tolist() == ["Blouses", "Jeans", "Jeans"]


def test_a_catalog_without_users_gets_simulated_ones(source, tmp_path):
    folder = shutil.copytree(source, tmp_path / "copy")
    write(folder / "outfits.csv", (folder / "outfits.csv").read_text().replace("user", "unused", 1))
    users = imported(folder, "tables").users
    assert len(users) >= 4 and users["simulated"].all()
    assert any("jeans" in name.lower() for name in users["name"])


@needs_real_data
def test_the_real_maryland_and_iqon_files():
    assert garmrec.import_catalog(DATA / "maryland-polyvore", "maryland").counts["outfits"] >= 5
    counts = garmrec.import_catalog(DATA / "iqon-ids", "iqon").counts
    assert (counts["users"], counts["train"], counts["photos"]) == (3236, 170_586, 0)


@pytest.mark.parametrize(
    ("valid", "problem"),
    [
        ("Export of 2 January\nuser;top;bottom;negative\n１;2.0;3;4\n1;2;4;3\n", None),
        ("NaN,2,3,4\n1,2,4,3\n", "row 1"),
        ("1,2,3,4\n1,,4,3\n", "row 2"),
        (",2,3,4\n1,2,4,3\n", "row 2"),
    ],
)
def test_a_broken_row_of_ids_is_not_taken_for_another(tmp_path, valid, problem):
    for split, rows in (("train", "1,2,3\n"), ("valid", valid), ("test", "1,2,3,4\n")):
        write(tmp_path / "ids" / f"{split}.csv", rows)
    if problem:
        with pytest.raises(GarmrecError, match=f"valid.csv.* {problem}"):
            garmrec.import_catalog(tmp_path / "ids", "ids")
    else:
        counts = garmrec.import_catalog(tmp_path / "ids", "ids").counts
        assert [counts[name] for name in ("users", "top", "bottom", "valid")] == [1, 1, 2, 2]
