from unittest import mock

import cv2
import numpy as np
import pandas as pd
import pytest
from helpers import DATA, encoded, needs_real_data, outfit_photo, photo, write, write_csv
from PIL import Image, ImageDraw
from skimage import data

import garmrec
from garmrec.catalog.catalog import Catalog
from garmrec.model.item_reader import ItemReader
from garmrec.vision import backbones, cleaning, clutter, decode, finder, looks, masks
from garmrec.vision.finder_network import BACKDROP, CLASSES, LABELS, PERSON
from tools.finder.labels import overlap


def mask_of(picture, slot):
    return masks.for_slots(masks.first_passes([picture]), [slot])[0] > 0


def cutout_of(picture):
    return cleaning.cut_out(picture, cleaning.first_mask(picture))


@pytest.mark.downloads
@pytest.mark.parametrize("seed", range(4))
def test_a_garment_is_found_on_clutter(seed):
    rng = np.random.default_rng(seed)
    cut, slot = [("Shirt", "top"), ("Jeans", "bottom")][seed % 2]
    gravel = np.dstack([data.gravel()] * 3)[:400, :320]
    backdrop = gravel if seed < 2 else clutter.busy_backdrop(rng, 400, 320)
    pasted, truth = clutter.paste(cutout_of(photo(cut, "green")), backdrop, rng)
    assert overlap(mask_of(Image.fromarray(pasted), slot), truth > 0.5) > 0.88


@pytest.mark.downloads
@pytest.mark.parametrize("backdrop", ["white", "darkseagreen"])
@pytest.mark.parametrize("worn", [True, False])
def test_each_piece_of_an_outfit_is_found_apart(worn, backdrop):
    picture, truth = outfit_photo(worn=worn, backdrop=backdrop)
    assert looks.slot_of(picture) == "top"
    for slot in ("top", "bottom") if worn else LABELS:
        assert overlap(mask_of(picture, slot), truth[slot]) > 0.85


@pytest.mark.downloads
def test_a_close_up_that_misses_the_wearer_leaves_the_tops_hem_out(monkeypatch):
    picture, truth = outfit_photo(worn=True, backdrop="darkseagreen")
    first = masks.first_passes([picture])
    monkeypatch.setattr(finder, "has_skin", lambda *_: False)
    monkeypatch.setattr(finder, "_is_beyond_doubt", lambda *_: False)
    (mask,) = masks.for_slots(first, ["bottom"])
    assert mask[truth["top"]].mean() < 0.05 and mask[truth["bottom"]].mean() > 0.9


def test_a_piece_that_lies_on_a_neighbour_keeps_its_mask():
    shoes = np.pad(np.ones((20, 20), np.uint8), 20)
    first = finder.Segmentation({"bottom": np.ones_like(shoes), "shoes": shoes}, False, True, True)
    assert (masks._refined(first, "shoes", first._replace(pieces={"shoes": shoes})) == shoes).all()


@pytest.mark.downloads
def test_without_a_backbone_an_upload_is_outlined_once():
    with mock.patch.object(cleaning, "plain_outline", wraps=cleaning.plain_outline) as outlined:
        look = looks.look_at(photo(), "top", backbones.named("none"))
    assert outlined.call_count == 1 and (look.cutout == cutout_of(photo())).all()


@pytest.mark.downloads
def test_white_cloth_with_a_print_stays_whole_on_a_pale_backdrop():
    shirt = photo("T-shirt", "white")
    truth = cleaning.first_mask(photo("T-shirt", "black")) > 0
    folds = np.asarray(shirt) - np.median(np.asarray(shirt)[truth], 0)
    fading_to_the_left = np.linspace(0, 0.7, shirt.width)[:, None] ** 2
    faded = np.where(truth[..., None], 238 + folds * fading_to_the_left, 238).clip(0, 255)
    picture = Image.fromarray(faded.astype(np.uint8))
    ImageDraw.Draw(picture).ellipse((135, 160, 185, 215), "navy")
    assert overlap(cleaning.first_mask(picture) > 0, truth) < 0.5
    assert overlap(mask_of(picture, "top"), truth) > 0.88
    assert (np.asarray(cleaning.thumbnail(picture))[..., 0] < 100).mean() < 0.1


@pytest.mark.downloads
def test_a_clear_outline_is_kept_to_the_pixel_whichever_slot_is_asked_for():
    boots = photo("Boots", "brown")
    for slot in LABELS:
        assert (mask_of(boots, slot) == cleaning.first_mask(boots)).all()


@pytest.mark.downloads
def test_a_catalog_cuts_one_photo_out_for_each_items_own_slot(tmp_path):
    write(tmp_path / "look" / "look.png", encoded(outfit_photo(worn=True)[0], "PNG"))
    items = [["id", "slot", "image"], ["a", "top", "look.png"], ["b", "bottom", "look.png"]]
    write_csv(tmp_path / "look" / "items.csv", items)
    garmrec.import_catalog(tmp_path / "look", "look")
    catalog = Catalog.open("look")
    rows = np.array([catalog.row("top", "a"), catalog.row("bottom", "b")])
    reader = ItemReader(catalog, backbones.named("dinov2"))
    reader.prepare(rows)
    top, bottom = (cutout[cutout[..., 3] > 200].mean(0) for cutout in reader.cutouts(rows))
    assert top[0] > top[2] + 80 and bottom[2] > bottom[0] + 50


@pytest.mark.downloads
def test_it_says_what_a_photo_shows():
    shown = [looks.slot_of(photo(cut, "blue")) for cut in ("Hoodie", "Mini skirt", "Boots")]
    assert shown == list(LABELS)
    for pixels in (data.chelsea(), data.page(), data.coins(), np.full((99, 99), 255, np.uint8)):
        assert looks.slot_of(Image.fromarray(pixels).convert("RGB")) is None


def chances_of(*regions):
    """Sure chances. Each region is a label, its rows and its columns."""
    labels = np.full((60, 60), BACKDROP)
    for label, rows, columns in regions:
        labels[slice(*rows), slice(*columns)] = label
    return np.eye(CLASSES, dtype=np.float32)[labels]


def test_a_face_on_a_shirt_is_a_print_and_one_above_it_a_wearer():
    shirt = (LABELS["top"], (20, 55), (10, 50))
    printed, worn = (chances_of(shirt, (PERSON, rows, (25, 35))) for rows in ((30, 42), (8, 20)))
    assert not finder.has_skin(finder.with_prints(printed), finder.SURE)
    assert finder.has_skin(finder.with_prints(worn), finder.SURE)


def test_a_photo_is_of_its_top_unless_only_the_hem_shows():
    def subject(top_rows):
        chances = chances_of(
            (LABELS["bottom"], (20, 60), (20, 40)), (LABELS["top"], top_rows, (20, 40))
        )
        return finder.subject(finder.piece_masks(chances, (60, 60), np.s_[:, :], fill=False))

    assert [subject(rows) for rows in ((8, 20), (0, 20), (0, 30))] == ["top", "bottom", "top"]


@pytest.fixture
def products():
    path = DATA / "mango" / "dataset" / "product_data.csv"
    return pd.read_csv(path, index_col="cod_modelo_color")


def mango_photo(name):
    return decode.decode((DATA / "mango" / "images" / name.split("/")[-1]).read_bytes())


@pytest.mark.downloads
@needs_real_data
def test_real_product_photos_are_taken_for_garments(products):
    has_slot = products["des_product_category"].isin(["Tops", "Bottoms"])
    has_slot |= products["des_product_family"] == "Footwear"
    names = sorted(products["des_filename"][has_slot])[::90]
    assert len(names) > 40
    assert sum(looks.slot_of(mango_photo(name)) is None for name in names) <= 1


@pytest.mark.downloads
@needs_real_data
def test_real_pale_garments_are_not_torn(products):
    for item in ("51050592-02", "57040310-02", "47026326-02", "57049106-01", "57013784-05"):
        mask = mask_of(mango_photo(products["des_filename"][item]), "top").astype(np.uint8)
        assert mask.sum() > 0.75 * cv2.contourArea(cv2.convexHull(cv2.findNonZero(mask)))
