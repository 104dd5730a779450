import re
import shutil

import pytest
from driving import button, choose, go, outfits, settled, upload
from helpers import encoded, photo, until, write_tables
from playwright.sync_api import expect

import garmrec
from garmrec.evaluation import case_table as held_cases
from garmrec.evaluation import held_out, mistakes
from garmrec.workspace import cases
from garmrec.workspace.profiles import Profiles


def test_someone_browsing(serve, visit):
    page = visit(f"{serve().url}/?top=t001")
    before = outfits(page)
    go(page, "Profiles")
    for number in range(3):
        page.locator(".rating").first.get_by_role("button", name=re.compile("^Like")).nth(
            number
        ).click()
        expect(page.locator(".rating").nth(1).locator("img")).to_have_count(number + 1)
    button(page, "Undo").click()
    expect(page.locator(".rating").nth(1).locator("img")).to_have_count(2)
    button(page, "See outfits").click()
    expect(page.locator(".outfits i.taste")).to_have_count(10)
    assert outfits(page) != before
    button(page, "Reject outfit 1").click()
    until(lambda: len(Profiles("sample").all()[0].opinions) == 3)

    page.locator(".outfits .card").nth(2).click()
    button(page, "Swap the shoes").click()
    page.get_by_role("dialog").locator(".gallery button").first.click()
    expect(page.locator(".outfits .card")).to_have_count(1)
    button(page, "Unpin the shoes").click()
    expect(page.locator(".outfits .card")).to_have_count(10)
    assert len({label.split(", ")[2] for label in outfits(page)}) == 1
    button(page, "Unpin the bottom").click()

    button(page, "Filter").click()
    choose(page, "Bottom: category", "Joggers")
    until(lambda: all("joggers" in label for label in outfits(page)))
    page.goto(page.url + "&beside=sim-office")
    expect(page.locator(".pair h2")).to_have_text(["My taste", "Simulated: Office"])
    assert page.locator(".pair img.only").count() > 0


def test_someone_hunting_errors(app, visit):
    page, tiny = visit(f"{app}/errors?catalog=tiny"), garmrec.load("tiny")
    for label, row, split in (
        ("Best outfits", "outfits", "test"),
        ("Valid", "outfits", "valid"),
        ("Best bottoms", "bottoms", "valid"),
        ("Test", "bottoms", "test"),
    ):
        page.get_by_text(label, exact=True).click()
        table = held_cases.table(tiny, held_out.of(tiny, split), row)
        figures = page.get_by_test_id("stMetricValue")
        expect(figures.first).to_have_text(str(len(table)))
        expect(figures.nth(1)).to_have_text(f"{table['exact'].mean():.1%}")
        expect(page.locator(".most-shown")).to_have_count(2 if row == "outfits" else 1)
    settled(page)  # the figures are drawn before the slices, which may still be the other split's
    page.locator(".bars button").first.click()
    expect(page.get_by_test_id("stMetricValue").first).to_have_text(
        f"{mistakes.slices(table, 'exact')['cases'][0]} of {len(table)}"
    )
    expect(page.locator(".cases li")).to_have_count(10)
    with page.expect_download() as download:
        button(page, "CSV").click()
    assert download.value.path().read_text(encoding="utf-8-sig").startswith("top,bottom")
    button(page, "Clear").click()
    page.get_by_text("Weak spots").click()
    cell = page.locator(".confusion button").first
    count = cell.inner_text()
    cell.click()
    expect(page.get_by_test_id("stMetricValue").first).to_have_text(f"{count} of {len(table)}")
    button(page, "Clear").click()
    settled(page)
    choose(page, "Order", "Best first")
    expect(page.locator(".cases li").first).to_contain_text("shown")
    page.locator(".cases button").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("Among the best bottoms: shown")
    expect(page.locator(".notice")).to_have_count(0)
    page.keyboard.press("Escape")
    button(page, "Why not that?").click()
    page.get_by_role("dialog").locator(".gallery button").last.click()
    expect(page.get_by_role("dialog")).to_contain_text("weakest piece")
    page.keyboard.press("Escape")
    go(page, "Errors")
    page.get_by_text("Memory", exact=True).click()
    expect(page.get_by_test_id("stMetricValue").first).to_have_text(str(len(tiny.model.memory)))


@pytest.mark.downloads
def test_someone_presenting(serve, visit, tmp_path):
    server = serve()
    page = visit(f"{server.url}/?top=t001&profile=sim-bold")
    for number, title in enumerate(("First <b>case</b>", "Second"), 1):
        outfits(page)
        button(page, "Save").click()
        page.get_by_label("Title").fill(title)
        page.get_by_label("Note").fill(f"Note {number}")
        page.get_by_label("Note").blur()
        page.get_by_role("dialog").get_by_role("button", name="Save").click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        if number == 1:
            upload(page, encoded(photo()))
            expect(page.locator(".start h2")).to_have_text("What the model saw")
    assert [case.note for case in cases.listed()] == ["Note 1", "Note 2"]
    server.stop()

    page = visit(f"{serve().url}/review")
    button(page, "Present").click()
    expect(page.locator(".stage h1")).to_have_text("First <b>case</b>")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".stage .start h2")).to_have_text("What the model saw")
    page.keyboard.press("Escape")
    expect(page.locator(".stage")).to_have_count(0)
    button(page, "Earlier").click()
    until(lambda: cases.listed()[0].title == "Second")
    expect(page.get_by_text("1. Second")).to_be_visible()
    with page.expect_download() as download:
        button(page, "Export the list").click()
    download.value.save_as(tmp_path / "review.html")
    exported = visit((tmp_path / "review.html").as_uri(), offline=True)
    expect(exported.locator("h1")).to_have_text(["Second", "First <b>case</b>"])
    assert exported.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert len(re.findall(rb"/Type /Page\b", exported.pdf(prefer_css_page_size=True))) == 2


def test_a_run_is_launched_watched_and_put_on_show(serve, visit, tiny):
    page = visit(f"{serve().url}/train?catalog=tiny")
    choose(page, "Preset", "quick")
    page.get_by_text("Settings", exact=True).click()
    page.get_by_role("tab", name="Autoencoder").click()
    epochs = page.get_by_role("tabpanel", name="Autoencoder").get_by_label("Epochs", exact=True)
    epochs.fill("25")
    epochs.press("Enter")
    expect(page.get_by_text("autoencoder.epochs=25")).to_be_visible()
    button(page, "Start training").dblclick()
    expect(page.locator(".runs .running")).to_have_count(1)
    page.reload()
    page.get_by_label("Name").first.press_sequentially("half typed")
    points = (
        "document.querySelector('.st-key-curve_Autoencoder--loss "
        ".js-plotly-plot')?.data[0].x.length ?? 0"
    )
    expect(page.locator(".runs .running")).to_have_count(1)
    first = until(lambda: page.evaluate(points))
    until(lambda: page.evaluate(points) > first)
    expect(page.get_by_label("Name").first).to_have_value("half typed")
    expect(page.locator(".runs .done")).to_have_count(2, timeout=150_000)
    expect(page.locator(".previews img").first).to_be_visible()
    assert garmrec.load("tiny").run_id == tiny.run_id
    button(page, "Put on show").click()
    button(page, "See recommendations").click()
    new = garmrec.load("tiny")
    assert new.run_id != tiny.run_id
    outfits(page)
    best = new.recommend(re.search(r"top=(\w+)", page.url)[1]).outfits[0]
    expect(page.locator(".outfits .score").first).to_have_text(f"{best.score:.1f}")


@pytest.mark.downloads
def test_a_newcomer_gets_from_their_zip_to_recommendations(serve, visit, tmp_path):
    source = write_tables(tmp_path / "source", counts=(24, 22, 10), outfits=60)
    page = visit(f"{serve().url}/data")
    page.locator("input[type=file]").set_input_files(
        shutil.make_archive(tmp_path / "spring", "zip", source)
    )
    expect(page.get_by_test_id("stFileChipDeleteBtn")).to_be_visible()
    page.wait_for_load_state("networkidle")
    button(page, "Preview").click()
    expect(page.get_by_text("24 tops, 22 bottoms")).to_be_visible()
    page.locator(".st-key-keep_import button").click()
    button(page, "Train a model").click()
    button(page, "See recommendations").click(timeout=240_000)
    assert len(outfits(page)) == 10
    expect(page).to_have_url(re.compile("catalog=spring"))
