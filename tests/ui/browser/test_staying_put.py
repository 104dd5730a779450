"""Back, a reload, quick clicks and deletions elsewhere leave the user where they were."""

import re

import pytest
from driving import button, choose, go, outfits, settled, upload
from helpers import encoded, photo, until
from playwright.sync_api import expect

import garmrec
from garmrec.jobs import control
from garmrec.workspace.profiles import Profiles


def test_quick_likes_all_reach_one_profile_and_the_board_waits(app, visit):
    page = visit(f"{app}/?catalog=sample&top=t001")
    before = outfits(page)
    hearts = page.locator(".outfits").get_by_role("button", name=re.compile("^Like"))
    hearts.first.hover()
    hearts.evaluate_all(
        """async (hearts) => {
          for (const heart of hearts.slice(0, 5)) {
            heart.click();
            await new Promise((go) => setTimeout(go, 40));
          }
        }"""
    )
    expect(button(page, "Show what your likes change")).to_be_visible()
    hearts.nth(5).dblclick()
    until(lambda: [len(profile.opinions) for profile in Profiles("sample").all()] == [6], 20)
    settled(page)
    assert outfits(page) == before
    shown = garmrec.load("sample").recommend("t001").outfits
    liked = [opinion["pieces"]["bottom"] for opinion in Profiles("sample").all()[0].opinions]
    assert liked == [outfit.ids["bottom"] for outfit in shown[:6]]

    page.locator(".outfits .card").nth(9).click()
    pieces = page.get_by_role("dialog").locator(".even figcaption")
    expect(pieces).to_have_text(before[9].split(": ")[1].split(", "))
    expect(page.locator(".outfits i.taste")).to_have_count(10)


@pytest.mark.downloads
def test_an_upload_outlasts_back_and_a_reload_and_one_back_undoes_one_action(app, visit):
    page = visit(f"{app}/?catalog=sample")
    outfits(page)
    steps = page.evaluate("history.length")
    assert steps == 2  # the blank tab, and the app
    upload(page, encoded(photo()))
    expect(page.locator(".start h2")).to_have_text("What the model saw")
    before = outfits(page)
    page.locator(".outfits .card").first.click()
    button(page, "Pin the shoes").click()
    expect(page.locator(".limits")).to_contain_text("Pinned shoes")
    go(page, "Train")
    expect(page).to_have_url(re.compile("train.*pin_shoes"))
    assert page.evaluate("history.length") == steps + 3
    page.go_back()
    expect(page.locator(".limits")).to_be_visible()
    page.go_back()
    expect(page.locator(".limits")).to_have_count(0)
    assert outfits(page) == before
    page.reload()
    assert outfits(page) == before
    page.go_back()
    expect(page.locator(".start h2")).not_to_have_text("What the model saw")


def test_errors_keeps_its_place_and_a_row_opens_under_its_own_run(app, second_run, visit):
    page = visit(f"{app}/errors?catalog=tiny")
    page.get_by_text("The exact bottom", exact=True).click()
    page.get_by_text("Cases", exact=True).click()
    choose(page, "Order", "Best first")
    expect(page).to_have_url(re.compile("Best"))
    settled(page)
    button(page, "Next page").click()
    expect(page.locator(".pager")).to_contain_text("11–20")
    first = page.locator(".cases button").first
    label = first.get_attribute("aria-label")
    first.click()
    expect(page.get_by_role("dialog")).to_be_visible()
    expect(page.locator(".notice")).to_have_count(0)
    for come_back in (page.go_back, page.reload, lambda: (go(page, "Train"), go(page, "Errors"))):
        come_back()
        expect(page.locator(".pager")).to_contain_text("11–20")
        expect(first).to_have_attribute("aria-label", label)

    page.goto(f"{app}/errors?catalog=tiny&run={second_run.id}&errors.view=Cases")
    page.locator(".cases button").first.click()
    expect(page.locator(".notice")).to_contain_text("“Second”")


def test_pages_go_on_when_a_chosen_run_or_profile_is_deleted(app, second_run, visit):
    profiles = Profiles(second_run.catalog)
    anna = profiles.create("Anna")
    board = visit(f"{app}/?catalog=tiny&run={second_run.id}&beside={anna.id}")
    expect(board.locator(".pair h2")).to_have_text(["No profile", "Anna"])
    profiles.delete(anna.id)
    control.delete(second_run.id)
    board.locator(".gallery button").nth(3).click()
    expect(board.get_by_role("alert")).to_contain_text(["no run", "has no profile"])
    expect(board.locator(".sketches")).to_be_visible()
    expect(board).not_to_have_url(re.compile("run=|beside="))
    board.goto(f"{app}/errors?catalog=tiny&errors.view=Memory&run={second_run.id}")
    expect(board.locator(".entries li").first).to_be_visible()

    tiny = garmrec.load("tiny")
    top = tiny.stages.top_rows[int(tiny.model.memory.outfits[0, 0])]
    board.get_by_placeholder("Search by colour").fill(tiny.catalog.ids[top])
    named = board.locator(f".entries li:not(:has([title$='{tiny.catalog.ids[top]}']))")
    expect(named).to_have_count(0)


def test_profiles_are_chosen_by_id_and_a_deletion_is_undone(app, visit):
    profiles = Profiles("sample")
    anna = profiles.create("Anna", [{"pieces": {"bottom": "b001"}, "liked": True}])
    page = visit(f"{app}/profiles?catalog=sample&profile={anna.id}")
    with page.expect_download() as download:
        button(page, "Export").click()
    button(page, "Import").click()
    page.locator("input[type=file]").set_input_files(
        {"name": "a.json", "mimeType": "text/json", "buffer": download.value.path().read_bytes()}
    )
    expect(page).to_have_url(re.compile(f"profile=(?!{anna.id})"))
    choose(page, "Profile", "Anna")
    expect(page).to_have_url(re.compile(anna.id))
    button(page, "Delete").click()
    button(page, "Delete this profile").dblclick()
    expect(button(page, "Undo deleting")).to_be_visible()
    assert [profile.id == anna.id for profile in profiles.all()] == [False]
    expect(page).not_to_have_url(re.compile(anna.id))
    page.reload()
    button(page, "Undo deleting").click()
    expect(page).to_have_url(re.compile(anna.id))
    assert profiles.find(anna.id) == anna


def test_the_first_like_after_a_restart_reaches_the_same_profile(serve, visit):
    server = serve()
    page = visit(f"{server.url}/profiles")
    hearts = page.locator(".rating").first.get_by_role("button", name=re.compile("^Like"))
    hearts.first.click()
    expect(page).to_have_url(re.compile("profile=p-"))
    settled(page)
    server.stop()
    page.locator("[data-test-connection-state=CONNECTED]").wait_for(state="detached")
    serve(port=server.port)
    page.locator("[data-test-connection-state=CONNECTED]").wait_for()
    page.locator("[data-test-script-state=running]").wait_for()
    settled(page)
    hearts.nth(1).click()
    until(lambda: [len(profile.opinions) for profile in Profiles("sample").all()] == [2], 20)
