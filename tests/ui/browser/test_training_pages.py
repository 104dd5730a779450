"""The Train and Experiments pages."""

import shutil
from dataclasses import replace

from driving import button, choose, go, settled
from playwright.sync_api import expect

from garmrec import workspace
from garmrec.evaluation.sweeps import results
from garmrec.workspace import catalogs, runs


def test_what_is_typed_on_train_is_used_or_refused(app, visit):
    page = visit(f"{app}/train?catalog=tiny")
    asked = page.locator("code", has_text="garmrec train")

    def type_in(box, text):
        box.fill(text)
        box.press("Enter")
        expect(asked).to_contain_text(text)
        settled(page)

    type_in(page.get_by_role("textbox", name="Name"), "Mine")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_role("tab", name="MF", exact=True).click()
    type_in(page.get_by_role("tabpanel", name="MF").get_by_role("spinbutton", name="Epochs"), "37")
    choose(page, "Preset", "quick")
    expect(asked).to_contain_text("--preset quick")
    go(page, "Experiments")
    expect(button(page, "Run this sweep")).to_be_visible()
    go(page, "Train")
    for words in ("--preset quick", "--name=Mine", "mf.epochs=37"):
        expect(asked).to_contain_text(words)
    page.get_by_test_id("stButtonGroup").get_by_text("MF").click()
    expect(page.get_by_role("alert")).to_contain_text("mf.epochs would have no effect")
    expect(button(page, "Start training")).to_be_hidden()
    button(page, "Repeat").click()
    expect(asked).not_to_contain_text("mf.epochs")
    expect(button(page, "Start training")).to_be_visible()
    choose(page, "Backbone", "Another…")
    expect(page.get_by_role("alert")).to_contain_text("Give the backbone's name")
    page.get_by_role("textbox", name="name or folder").fill("/no/such/folder")
    page.keyboard.press("Tab")
    expect(page.get_by_role("alert")).to_contain_text("/no/such/folder")


def test_a_sweep_says_that_it_is_of_earlier_data_and_few_cases(app, visit):
    shipped, uid = runs.get("sample-rivals"), catalogs.manifest("tiny").uid
    sweep = runs.save(replace(shipped, id=workspace.new_id(), catalog=uid))
    few = results.read(shipped).assign(cases=4, low=None, high=None)
    results.write(sweep, few.to_dict("records"))
    page = visit(f"{app}/experiments?catalog=tiny&experiments.name=rivals")
    expect(page.get_by_role("alert")).to_contain_text("earlier data")
    expect(page.get_by_text("Of 4 cases. There are too few")).to_have_count(4)
    expect(page.get_by_text("Bars are")).to_have_count(0)
    expect(page.get_by_text("has not been run")).to_have_count(0)
    shutil.rmtree(sweep.folder)
