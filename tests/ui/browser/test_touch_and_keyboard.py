import re

import pytest
from driving import button, choose, outfits, settled, upload
from helpers import encoded, photo
from playwright.sync_api import expect

from garmrec.workspace.profiles import Profiles

LAPTOP = {"width": 1280, "height": 800}


def test_a_tap_on_a_picture_opens_it_and_rates_nothing(app, visit):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    page = visit(f"{app}/?catalog=sample&top=t001", **phone)
    before = outfits(page)
    card, buttons = page.locator(".ranked .card").first, page.locator(".ranked .rate").first
    expect(buttons).to_have_css("opacity", "1")
    box = card.bounding_box()
    assert buttons.bounding_box()["y"] >= box["y"] + box["height"]
    card.tap(position={"x": box["width"] - 10, "y": 10})
    expect(page.get_by_role("dialog")).to_contain_text("How memory found")
    assert Profiles("sample").all() == []
    button(page, "Close").tap()
    heart = button(page, "Like outfit 3")
    heart.tap()
    place = heart.bounding_box()
    expect(button(page, "Show what your likes change")).to_be_in_viewport()
    settled(page)
    assert (outfits(page), heart.bounding_box()) == (before, place)
    button(page, "Show what your likes change").tap()
    expect(page.locator(".outfits i.taste")).to_have_count(10)

    later = page.locator(".ranked li:has(.inset)").first
    later.locator(".card").focus()
    sketch, buttons = (later.locator(part).bounding_box() for part in (".inset", ".rate"))
    assert sketch["y"] + sketch["height"] <= buttons["y"]

    button(page, "Two profiles").tap()
    choose(page, "A second profile", "Simulated: Denim")
    expect(page.locator(".pair h2")).to_have_count(2)
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.get_by_test_id("stExpandSidebarButton").tap()
    page.get_by_role("link", name="Profiles").tap()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
    expect(page.locator(".rating").first).to_be_visible()


def test_no_label_is_cut_and_a_button_that_goes_passes_the_focus_on(app, visit):
    page = visit(f"{app}/?catalog=sample&top=t001&profile=sim-denim")
    outfits(page)
    for width in (320, 390, 820, 1150, 1440):
        page.set_viewport_size({"width": width, "height": 900})
        expect(page.locator(".line").first).to_be_visible()
        cut = page.locator(".board :is(.line, .part)").evaluate_all(
            "lines => lines.filter(l => l.scrollWidth > l.clientWidth).map(l => l.textContent)"
        )
        assert cut == [], width

    page.goto(f"{app}/?catalog=sample&top=t001&pin_bottom=b001&pin_shoes=s001&beside=sim-bold")
    for name, heir in (
        ("One profile", button(page, "Unpin the shoes")),
        ("Unpin the shoes", button(page, "Unpin the bottom")),
        ("Unpin the bottom", page.get_by_label("Outfits only")),
    ):
        settled(page)
        button(page, name).press("Enter")
        expect(heir).to_be_focused()


def test_the_keyboard_reaches_into_a_dialog_and_comes_back(app, visit):
    def tab_to(target):
        target.wait_for()
        for _ in range(12):
            page.keyboard.press("Tab")
            if target.evaluate("element => element.matches(':focus')"):
                return
        raise AssertionError("Tab did not reach it")

    page = visit(f"{app}/?catalog=sample&top=t001")
    card = page.locator(".outfits .card").nth(2)
    card.press("Enter")
    tab_to(button(page, "Pin the bottom"))
    page.keyboard.press("Escape")
    expect(card).to_be_focused()
    page.keyboard.press("Enter")
    tab_to(button(page, "Swap the shoes"))
    page.keyboard.press("Enter")
    tab_to(page.get_by_role("dialog").locator(".gallery button").nth(6))
    page.keyboard.press("Escape")
    expect(card).to_be_focused()


@pytest.mark.downloads
def test_cropping_filters_and_mistakes_stay_in_view_on_a_laptop(app, visit):
    page = visit(f"{app}/?catalog=sample", viewport=LAPTOP)
    outfits(page)
    upload(page, encoded(photo()))
    button(page, "Crop or keep the original").click()
    for control in (page.locator(".crop"), page.get_by_text("Keep the backdrop")):
        expect(control).to_be_in_viewport(ratio=1)
    settled(page)
    seen, box = page.locator(".start figure img"), page.locator(".crop").bounding_box()
    before = seen.get_attribute("src")
    page.mouse.move(box["x"] + 0.2 * box["width"], box["y"] + 0.2 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.9 * box["width"], box["y"] + 0.7 * box["height"], steps=3)
    page.mouse.up()
    expect(page).to_have_url(re.compile("crop=0.2%2C0.2%2C0.9%2C0.7&"))
    expect(seen).not_to_have_attribute("src", before)
    button(page, "bottom right corner").focus()
    for pause in (0, 20, 50, 100, 200, 400, 200, 100, 50, 0):  # some land amid a run
        page.keyboard.press("ArrowDown")
        page.wait_for_timeout(pause)
    expect(page).to_have_url(re.compile("0.9%2C0.9&"))
    button(page, "Whole photo").click()
    expect(seen).to_have_attribute("src", before)

    page.goto(f"{app}/?catalog=sample&top=t001")
    button(page, "Filter").click()
    choose(page, "Bottom: category", "Joggers")
    expect(page.locator(".limits")).to_have_text("Bottom category: Joggers")
    expect(page.get_by_role("dialog", name="Filter (1)")).to_contain_text("Shoes: colour")

    page.goto(f"{app}/train?catalog=tiny")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_role("tab", name="FHN").click()
    bits = page.get_by_label("Bits", exact=True)
    bits.fill("7")
    bits.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("fhn.bits")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
