"""Cases, explanations and sweeps are about what they claim to be about."""

import re
import shutil

from driving import button, choose, go, outfits, settled
from helpers import until
from playwright.sync_api import expect

from garmrec.query import Query
from garmrec.workspace import cases, catalogs, runs
from garmrec.workspace.profiles import Profiles


def test_a_saved_comparison_keeps_both_profiles_as_they_were(app, visit):
    profiles = Profiles("sample")
    anna = profiles.create("Anna", [{"pieces": {"bottom": "b001"}, "liked": True}])
    page = visit(f"{app}/?catalog=sample&top=t001&profile=sim-bold&beside={anna.id}")
    expect(page.locator(".outfits .card")).to_have_count(20)
    before = outfits(page)
    button(page, "Save").click()
    page.get_by_label("Note").fill("Typed <b>last</b>")
    with page.expect_download() as download:
        button(page, "Download as HTML").click()
    text = download.value.path().read_text(encoding="utf-8")
    assert text.startswith("<!doctype") and "Typed &lt;b&gt;last" in text and "Anna" in text
    page.get_by_role("dialog").get_by_role("button", name="Save").dblclick()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(cases.listed()) == 1

    for bottom in ("b007", "b020", "b031"):
        profiles.rate(anna.id, {"bottom": bottom}, True)
    go(page, "Review")
    expect(page.locator(".slide .pair h2")).to_have_text(["Simulated: Bold", "Anna"])
    assert outfits(page) == before
    page.get_by_role("textbox", name="Note").fill("Not kept yet")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export", exact=True).click()
    assert "Not kept yet" in download.value.path().read_text(encoding="utf-8")
    button(page, "Open on the board").click()
    expect(page.locator(".pair h2")).to_have_text(["Simulated: Bold", "Anna, as saved"])
    assert outfits(page) == before


def test_review_acts_on_the_case_that_is_seen(app, visit):
    for title in "abc":
        cases.save(
            cases.Case("sample", "sample", title, Query.of(top="t001"), note="A line\n" * 200)
        )
    _, second, _ = cases.listed()
    page, stale = (visit(f"{app}/review?review.case={second.id}") for _ in range(2))
    expect(stale.locator(".slide .notice")).to_contain_text("Replay")
    button(page, "Delete").click()
    button(page, "Delete this case").dblclick(delay=150)
    expect(button(page, "Undo deleting “b”")).to_be_visible()
    button(stale, "Earlier").click()
    expect(stale.get_by_text("That case has been deleted")).to_be_visible()
    assert [case.title for case in cases.listed()] == ["a", "c"]
    button(page, "Undo deleting").click()
    expect(page.locator(".slide h1")).to_have_text("b")
    assert cases.listed()[1] == second

    page.set_viewport_size({"width": 1280, "height": 800})
    button(page, "Present").click()
    expect(button(page, "Leave")).to_be_in_viewport(ratio=1)
    button(page, "Full screen").click()
    page.wait_for_function("document.fullscreenElement")
    button(page, "Leave").click()
    page.wait_for_function("!document.fullscreenElement")


def test_typed_text_is_kept_however_its_field_is_left(app, visit):
    def type_in(name, text):
        settled(page)
        page.get_by_role("textbox", name=name).fill(text)

    def stored():
        (case,) = cases.listed("Friday")
        return case

    cases.save(cases.Case("sample", "sample", "Another list's", Query.of(top="t002")))
    cases.save(
        first := cases.Case("sample", "sample", "First", Query.of(top="t002"), list_name="Z")
    )
    page = visit(f"{app}/?catalog=sample&top=t001", has_touch=True)
    dialog = page.get_by_role("dialog")
    outfits(page)
    button(page, "Save").click()
    for name, close in (
        ("Note", lambda: page.keyboard.press("Escape")),
        ("Tags", lambda: page.mouse.click(5, 500)),
    ):
        type_in(name, "draft")
        close()
        expect(dialog).to_have_count(0)
        settled(page)
        button(page, "Save").click()
        expect(dialog.get_by_role("textbox", name=name)).to_have_value("draft")
    dialog.get_by_role("button", name="Z").click()
    expect(dialog.get_by_role("textbox", name="List")).to_have_value("Z")
    type_in("List", "Friday")
    page.keyboard.press("Tab")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog).to_have_count(0)
    assert (stored().note, stored().tags) == ("draft", ["draft"])

    go(page, "Review")
    type_in("Title", "Before Back")
    page.evaluate("history.back()")
    expect(button(page, "Your photo")).to_be_visible()
    assert stored().title == "Before Back"
    go(page, "Review")
    type_in("Title", "Typed on")
    page.keyboard.press("Tab")
    page.keyboard.press("Control+a")
    page.keyboard.type("Said")
    expect(page.locator(".slide h1")).to_have_text("Typed on")
    settled(page)
    page.keyboard.type(" aloud")
    button(page, "Present").click()
    expect(page.locator(".stage .note")).to_have_text("Said aloud")
    page.keyboard.press("Escape")
    expect(page.locator(".stage")).to_have_count(0)
    type_in("Note", "Before a reload")
    page.once("dialog", lambda question: question.dismiss())
    page.evaluate("location.reload()")
    until(lambda: stored().note == "Before a reload")
    type_in("Tags", "a,b")
    page.get_by_role("link", name="Profiles").tap()
    expect(page.locator(".rating").first).to_be_visible()
    assert stored().tags == ["a", "b"]

    type_in("Name", "Anna")
    page.get_by_role("link", name="Review").tap()
    type_in("List", "Z")
    assert [profile.name for profile in Profiles("sample").all()] == ["Anna"]
    page.keyboard.press("Enter")
    expect(page.get_by_role("radio")).to_have_count(2)
    type_in("Title", "Second")
    button(page, "Present").click()
    expect(page.locator(".stage h1")).to_have_text("Second")
    page.keyboard.press("Escape")
    type_in("Note", "Exported")
    with page.expect_download() as download:
        button(page, "Export the list").click()
    assert "Exported" in download.value.path().read_text(encoding="utf-8")
    type_in("Note", "Before another case")
    page.get_by_text("1. First").click()
    expect(page.locator(".slide h1")).to_have_text("First")
    assert [case.note for case in cases.listed("Z")] == [first.note, "Before another case"]


def test_why_not_that_is_about_the_chosen_item_when_the_start_is_a_bottom(app, visit):
    page = visit(f"{app}/?catalog=sample&bottom=b001")
    outfits(page)
    button(page, "Why not that?").click()
    chosen = page.get_by_role("dialog").locator(".gallery img").nth(4)
    title = chosen.get_attribute("title")
    chosen.click()
    expect(page.locator(".trace .even img").first).to_have_attribute("title", title)


def test_a_sweep_takes_the_chosen_preset_and_says_that_it_was_cancelled(app, visit):
    page = visit(f"{app}/experiments?catalog=tiny")
    choose(page, "Preset", "quick")
    expect(page.get_by_text(re.compile("--preset quick --device cpu"))).to_be_visible()
    button(page, "Run this sweep").click()
    button(page, "Cancel this sweep").click()
    expect(page.get_by_role("alert")).to_contain_text("was cancelled")
    expect(button(page, "Resume this sweep")).to_be_visible()
    (sweep,) = [run for run in runs.listed(catalogs.manifest("tiny")) if run.sweep]
    assert (sweep.preset, sweep.state) == ("quick", "cancelled")
    shutil.rmtree(sweep.folder)
