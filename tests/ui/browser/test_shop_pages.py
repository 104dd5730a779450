import threading

from driving import button, choose, outfits, settled
from helpers import write
from playwright.sync_api import expect
from servers import serving

from garmrec.catalog.catalog import Catalog
from garmrec.jobs import data_sets


def test_a_table_is_corrected_imported_and_filtered_by_price(serve, visit, source, tmp_path):
    rows = ["Nr;Art;Betrag;Seite;Vorne"]
    for number in range(1, 15):
        for letter, kind in (("t", "Shirts"), ("b", "Beinkleid")):
            name = f"{letter}{number:03}"
            write(tmp_path / "shop" / name, (source / "photos" / f"{name}.webp").read_bytes())
            rows.append(f"{name};{kind};{number}0,50 €;https://shop.example/{name};{name}")
    table = write(tmp_path / "shop" / "sortiment.csv", "\n".join(rows))
    page = visit(f"{serve().url}/data")
    page.get_by_label("Or a folder, archive or URL").fill(str(table))
    button(page, "Preview").click()
    expect(page.get_by_role("alert")).to_contain_text("seems to name photos")
    for role, header in (("or an address", "Vorne"), ("The price", "Betrag"), ("page", "Seite")):
        choose(page, role, header)
        settled(page)
    choose(page, "The product type", "Art")
    button(page, "Apply the corrections").dblclick()
    choose(page, "Beinkleid", "bottom")
    keep = page.locator(".st-key-keep_import button")
    expect(keep).to_be_disabled()
    # A corrected type outlasts another column's correction, and a look at another view.
    choose(page, "tells the slot", "Art")
    settled(page)
    page.get_by_role("radio", name="Counts").click()
    expect(page.get_by_text("Items by slot")).to_be_visible()
    page.get_by_role("radio", name="Import").click()
    button(page, "Apply the corrections").click()
    expect(page.get_by_text("14 tops, 14 bottoms")).to_be_visible()
    keep.click()
    expect(button(page, "See recommendations")).to_be_visible()
    assert Catalog.open("sortiment").manifest.remembered["slots"] == {"beinkleid": "bottom"}

    # The next export needs none of these corrections.
    write(table, "\n".join(rows).replace("140,50", "99,00"))
    page.get_by_role("radio", name="Import").click()
    page.get_by_label("Or a folder, archive or URL").fill(str(table))
    button(page, "Preview").click()
    page.get_by_text("Replace the catalog of that name").click()
    expect(page.get_by_text("2 (t014 from €140.50 to €99.00")).to_be_visible()
    keep.click()
    button(page, "See recommendations").click()
    outfits(page)
    assert Catalog.open("sortiment").manifest.counts["bottom"] == 14

    button(page, "Filter").click()
    page.get_by_label("Bottom: price up to").fill("25")
    page.keyboard.press("Enter")
    page.wait_for_url("**bottom_max_price=25**")
    page.reload()
    expect(page.locator(".outfits .total")).to_have_count(2)
    link = page.locator(".outfits").get_by_role("link", name="Bottom b001")
    expect(link).to_have_attribute("href", "https://shop.example/b001")


def test_real_photos_are_offered_cancelled_and_resumed(serve, visit, monkeypatch):
    released = threading.Event()

    def stall(handler):
        handler.answer(bytes(3_000_000), sized=False)
        released.wait(60)

    with serving() as publisher:
        publisher.answers["/"] = stall
        # Whatever goes wrong in this test, no request leaves the machine.
        monkeypatch.setenv("https_proxy", publisher.url)
        page = visit(f"{serve().url}/data")
        button(page, "Get real photos").click()
        expect(page.get_by_role("dialog")).to_contain_text("They are Mango")
        page.get_by_label("From", exact=True).fill(publisher.url)
        page.keyboard.press("Enter")
        expect(page.get_by_text("MB so far")).to_be_visible()
        page.reload()
        button(page, "Cancel").dblclick()
        expect(page.get_by_text("was cancelled")).to_be_visible()
        released.set()
        del publisher.answers["/"]
        button(page, "Resume").click()
        expect(page.get_by_text("get a copy of the archive")).to_be_visible()
        assert data_sets.unfinished("mango").origin.source == publisher.url
