import re

import numpy as np
import pytest
from driving import button, choose, outfits, settled, upload
from helpers import encoded, outfit_photo, photo, until
from PIL import Image
from playwright.sync_api import expect

import garmrec
from garmrec.evaluation import headline
from garmrec.query import FHN_ALONE


def crop_to(page, left, top, right, bottom):
    settled(page)
    frame = page.locator(".crop").bounding_box()
    for x, y, act in ((left, top, page.mouse.down), (right, bottom, page.mouse.up)):
        page.mouse.move(frame["x"] + x * frame["width"], frame["y"] + y * frame["height"])
        act()
    expect(page).to_have_url(re.compile(f"crop={left}%2C{top}%2C"))
    settled(page)


@pytest.mark.downloads
def test_pick_a_top_change_the_profile_and_upload_a_photo(serve, visit, sample):
    server = serve()
    page, asked = visit("about:blank"), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(server.url)
    outfits(page)
    assert (
        page.locator(".board").bounding_box()["y"] + page.locator(".board").bounding_box()["height"]
        <= 900
    )

    page.get_by_placeholder("Search by colour").fill("t001")
    expect(page.locator(".gallery button")).to_have_count(1)
    page.locator(".gallery button").click()
    expect(page.locator(".start h2")).to_have_text(sample.catalog.caption(0))
    choose(page, "Profile", "Simulated: Denim")
    best = sample.recommend("t001", "sim-denim").outfits[0]
    expect(page.locator(".outfits .score").first).to_have_text(f"{best.score:.1f}")
    assert sample.catalog.caption(best.rows["bottom"]) in outfits(page)[0]
    expect(page).to_have_url(re.compile("top=t001&profile=sim-denim"))
    other_tab = visit(page.url)
    assert outfits(other_tab) == outfits(page)

    page.locator(".sketches .card").first.hover()
    expect(page.locator(".nearest li.lit")).to_have_count(1)
    page.locator(".ranked .card").first.focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("made it number 2 of")
    page.keyboard.press("Escape")

    upload(page, b"not a photo")
    expect(page.get_by_role("alert")).to_contain_text("not a photo")
    upload(page, encoded(Image.fromarray(np.zeros((200, 200, 3), np.uint8))))
    expect(page.get_by_text("does not seem to show a garment")).to_be_visible()
    expect(page.locator(".outfits")).to_have_count(0)
    button(page, "Go on anyway").click()
    outfits(page)
    upload(page, encoded(photo("Jeans", "blue")))
    button(page, "Start from a bottom").click()
    expect(page.get_by_text("there are no sketches here")).to_be_visible()
    upload(page, encoded(photo("Jumper", "red")))
    expect(page.locator(".sketches .card")).to_have_count(10)
    expect(page.locator(".start h2")).to_have_text("What the model saw")
    before = page.locator(".start figure img").get_attribute("src")
    button(page, "Crop or keep the original").click()
    page.get_by_text("Keep the backdrop").click()
    until(lambda: page.locator(".start figure img").get_attribute("src") != before)

    other_tab.goto(page.url)
    expect(other_tab.get_by_role("alert")).to_contain_text("uploaded photo that is not here")
    expect(other_tab.locator(".start, .outfits")).to_have_count(0)
    assert all(url.startswith((server.url, "data:", "blob:")) for url in asked)


@pytest.mark.downloads
def test_a_tap_or_a_key_chooses_another_piece_of_the_photo(serve, visit):
    page = visit(serve().url)
    outfits(page)
    upload(page, encoded(outfit_photo(worn=True)[0]))
    chosen = page.locator(".piece-names [aria-pressed=true]")
    expect(chosen).to_have_text("Top")
    expect(page.locator(".sketches .card")).to_have_count(10)
    frame = page.locator(".pieces").bounding_box()
    page.mouse.click(frame["x"] + 0.43 * frame["width"], frame["y"] + 0.6 * frame["height"])
    expect(chosen).to_have_text("Bottom")
    expect(page.get_by_text("there are no sketches here")).to_be_visible()
    expect(page.get_by_text("This looks like")).to_have_count(0)
    expect(page).to_have_url(re.compile("slot=bottom"))
    page.reload()
    expect(chosen).to_have_text("Bottom")

    button(page, "Crop or keep the original").click()
    crop_to(page, 0.2, 0.1, 0.8, 0.95)
    expect(chosen).to_have_text("Bottom")
    expect(page.get_by_role("alert")).to_have_count(0)
    crop_to(page, 0.02, 0.5, 0.2, 0.8)  # the wall
    expect(page.get_by_text("does not seem to show a garment")).to_be_visible()
    expect(page.locator(".outfits")).to_have_count(0)
    button(page, "Whole photo").click()
    page.locator(".piece-names").get_by_role("button", name="Top").press("Enter")
    expect(page.locator(".sketches .card")).to_have_count(10)


@pytest.mark.downloads
def test_the_camera_takes_a_photo(serve, visit):
    page = visit(serve().url, permissions=["camera"])
    button(page, "Your photo").click()
    page.get_by_text("Use the camera").click()
    page.wait_for_function("document.querySelector('video')?.readyState === 4")
    button(page, "Take photo").click()
    expect(page.get_by_text("does not seem to show a garment")).to_be_visible()  # a test pattern


def test_unknown_ids_and_a_narrow_dark_window(serve, visit):
    url = serve().url
    page = visit(
        f"{url}/?top=**nope**", viewport={"width": 420, "height": 800}, color_scheme="dark"
    )
    expect(page.get_by_role("alert")).to_contain_text("no top with the id '**nope**'")
    page.locator(".gallery button").first.click()
    outfits(page)
    box = page.locator(".board").bounding_box()
    assert box["x"] >= 0 and box["x"] + box["width"] <= 420
    page.goto(f"{url}/?catalog=nope")
    expect(page.get_by_role("alert")).to_contain_text("no catalog named 'nope'")


def test_the_score_is_explained_measured_and_can_be_the_fhns_alone(app, visit):
    page, tiny = visit(f"{app}/?catalog=tiny&top=t001"), garmrec.load("tiny")
    for recommender in (tiny, tiny.ranked_by(FHN_ALONE)):
        best = recommender.recommend("t001").outfits[0]
        expect(page.locator(".outfits .score").first).to_have_text(f"{best.score:.1f}")
        recall = headline.stored(recommender)["outfit_recall@10"]["value"]
        expect(page.locator(".board .foot")).to_contain_text(
            f"really worn {recall:.0%} of the time"
        )
        page.locator(".outfits .card").first.click()
        dialog = page.get_by_role("dialog")
        expect(dialog.locator(".trace h2").first).to_have_text("This outfit is number 1")
        parts = dialog.locator(".sum").first
        expect(parts.locator(".total .number")).to_have_text(f"{best.score:.2f}")
        assert ("How often the shoes are worn" in parts.inner_text()) == (recommender is tiny)
        page.keyboard.press("Escape")
        settled(page)
        button(page, "Model").click()
        page.get_by_text("(FHN alone)").click()
        expect(dialog).to_have_count(0)
