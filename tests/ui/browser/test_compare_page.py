"""A review: compare two methods, try a fix, flag an outfit, and take it all to the meeting."""

import re

from driving import button, choose, go, outfits, settled
from playwright.sync_api import expect

import garmrec
from garmrec.evaluation import comparison, held_out
from garmrec.jobs import control
from garmrec.report import verdicts
from garmrec.workspace import cases, flags


def view(page, name):
    settled(page)
    page.get_by_role("radio", name=name, exact=True).click()


def save(page, opener, count):
    settled(page)
    button(page, opener).click()
    page.get_by_role("dialog").get_by_role("button", name="Save", exact=True).dblclick()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(cases.listed()) == count


def test_two_methods_are_compared_and_taken_to_a_review(app, visit):
    page = visit(f"{app}/compare?catalog=sample&compare.second=popular")
    methods = garmrec.load("sample"), garmrec.load("sample", run="popular")
    compared = comparison.of(*methods, held_out.of(methods[0]))
    expect(page.locator(".says")).to_have_text(list(map(verdicts.sentence, compared.figures())))
    expect(page.get_by_role("banner").get_by_role("link")).to_have_count(8)
    save(page, "Save", 1)

    view(page, "Where")
    surest = compared.slices("outfits", "exact").iloc[0]
    expect(page.locator(".spread tr")).to_have_count(4)
    page.locator(".differences button").first.click()
    expect(page.get_by_role("radio", name=f"All {surest['cases']}")).to_be_visible()
    settled(page)
    button(page, "Save these").click()
    page.get_by_role("spinbutton").fill("2")
    page.get_by_role("spinbutton").press("Enter")
    settled(page)
    page.get_by_role("dialog").get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.locator(".cases button").nth(1).click()
    expect(page.locator(".notice")).to_contain_text("the most worn")
    expect(page.locator(".sketches")).to_have_count(0)
    page.go_back()

    view(page, "See it")
    expect(page.locator(".pair .exact").first).to_be_visible()
    button(page, "Next top").click()
    expect(page).to_have_url(re.compile("compare.top=1"))
    page.reload()
    expect(page.locator(".pager")).to_contain_text("Top 2 of")
    go(page, "Experiments")
    save(page, "Save", 4)

    go(page, "Review")
    with page.expect_download() as download:
        button(page, "Export the list").click()
    exported = download.value.path().read_text()
    assert [exported.count(f'class="{part}"') for part in ("verdict", "board pair", "chart")] == [
        1,
        2,
        1,
    ]
    button(page, "Present").click()
    expect(page.locator(".stage .says")).to_have_count(5)
    expect(page.locator(".stage .range").first).to_have_attribute("style", re.compile("left"))


def test_a_fix_is_tried_and_kept_and_predictions_are_uploaded(app, visit):
    page = visit(f"{app}/compare?catalog=tiny&compare.view=try")
    expect(page.locator(".pair .outfits")).to_have_count(2)
    expect(page.locator(".pair .only")).to_have_count(0)
    settled(page)
    page.get_by_role("slider", name="Being often worn").press("Home")
    expect(page.locator(".pair .only").first).to_be_visible()
    expect(page).to_have_url(re.compile("popularity=0"))
    expect(page.locator(".says")).to_have_count(5)
    tried = page.locator(".says").all_inner_texts()
    view(page, "Cases")  # a slice is called popularity too
    expect(page.locator(".cases li")).to_have_count(5)
    settled(page)
    page.goto(f"{page.url}&compare.popularity=never+worn")
    button(page, "never worn").click()
    view(page, "Try a fix")
    expect(page.locator(".says")).to_have_text(tried)
    button(page, "Keep as a run").click()
    page.get_by_role("dialog").get_by_role("button", name="Keep").dblclick()
    expect(page.locator(".verdict .foot")).to_contain_text("ranking.popularity 0.0 against 0.8")
    expect(page.locator(".says")).to_have_text(tried)

    settled(page)
    button(page, "Add predictions").click()
    table = b"top,rank,bottom\nt001,1,b001\nnone,1,b001\n"
    page.locator("input[type=file]").set_input_files(
        {"name": "theirs.csv", "mimeType": "text/csv", "buffer": table}
    )
    expect(page.get_by_role("alert")).to_contain_text("count as misses")
    expect(page.locator(".verdict h2 .first")).to_have_text("theirs")
    expect(page.locator(".says").first).to_contain_text("too few for an interval")
    expect(page.locator(".verdict .remark")).to_contain_text("“theirs” has no list for")
    view(page, "Where")
    expect(page.get_by_role("radio", name="The exact bottom")).to_be_visible()
    expect(page.get_by_role("radio", name="The shoes")).to_have_count(0)
    view(page, "Try a fix")
    choose(page, "This one", "quick · on show")
    settled(page)
    page.get_by_role("slider", name="Same group").press("Home")
    expect(button(page, "Reset")).to_be_enabled()
    choose(page, "This one", "quick, popularity")
    expect(button(page, "Reset")).to_be_disabled()  # the moved slider was the other run's
    settled(page)
    added = [run for run in garmrec.list_runs("tiny") if not run["active"]]
    assert len(added) == 2
    for run in added:
        control.delete(run["id"])
    page.reload()
    expect(page.get_by_role("alert").first).to_contain_text("has been deleted")


def test_an_outfit_is_flagged_from_the_large_view(app, visit):
    page = visit(f"{app}/?catalog=tiny")
    outfits(page)
    page.get_by_text("Outfits only").click()
    page.wait_for_url(re.compile("show=outfits"))
    second = garmrec.recommend(catalog="tiny", top=re.search(r"top=(\w+)", page.url)[1]).outfits[1]
    expect(page.locator(".sketches")).to_have_count(0)
    expect(page.locator(".names b").nth(1)).to_have_text(
        garmrec.load("tiny").catalog.caption(second.rows["bottom"])
    )
    page.locator(".large .card").nth(1).click()
    button(page, "Flag as a bad pairing").click()
    page.get_by_role("textbox", name="your own words").fill("Too loud")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    settled(page)
    page.locator(".large .card").nth(1).click()
    button(page, "Flag as a bad pairing").click()
    expect(page.get_by_role("textbox", name="your own words")).to_have_value("Too loud")
    page.get_by_text("The prints clash").click()
    button(page, "Flag it").click()
    expect(page.locator(".large li").nth(1)).to_contain_text("flagged")
    (flag,) = flags.listed(garmrec.load("tiny").catalog.manifest.uid)
    assert flag.pieces == second.ids and not garmrec.list_users("tiny")[-1]["id"].startswith("p-")
    go(page, "Compare")
    expect(page.locator(".remark")).to_contain_text("still shows 1 of the 1 flagged")
    go(page, "Errors")
    view(page, "Flags")
    button(page, "Remove the flag").click()
    button(page, "Undo deleting").click()
    expect(page.locator(".flags li")).to_contain_text("The prints clash. Too loud")
