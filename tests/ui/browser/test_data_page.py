from driving import button
from helpers import write, write_csv
from playwright.sync_api import expect
from ranges import Range

import garmrec
from garmrec.catalog.catalog import Catalog
from garmrec.workspace import catalogs


def tab(page, name):
    page.get_by_role("radio", name=name).click()


def preview(page, folder):
    tab(page, "Import")
    page.get_by_label("Or a folder, archive or URL").fill(str(folder))
    button(page, "Preview").click()
    expect(page.get_by_text("Found the tables layout")).to_be_visible()
    page.get_by_text("Replace the catalog of that name").click()


def test_a_replace_and_a_delete_are_explained_and_undone(serve, visit, tmp_path):
    shop = Range(tmp_path / "shop")
    garmrec.import_catalog(shop.write(), "shop")
    page = visit(f"{serve().url}/data?catalog=shop")
    keep = page.locator(".st-key-keep_import button")

    items = shop.folder / "items.csv"
    write(items, items.read_text().replace("bottom", "Hat"))
    preview(page, shop.folder)
    expect(page.get_by_role("alert")).to_contain_text("no usable bottoms")
    expect(keep).to_be_disabled()
    button(page, "Cancel").click()

    del shop.items["spare"]
    shop.items["t0"][2] = "Белая блузка"
    write(items, (shop.write() / "items.csv").read_text(encoding="utf-8").encode("cp1251"))
    rows = [[n, item] for n in range(9) for item in (f"t{n % 3}", "b0")]
    write_csv(shop.folder / "outfits.csv", [["outfit", "item"], *rows])
    preview(page, shop.folder)
    expect(page.get_by_role("alert")).to_contain_text("1 (spare)")
    expect(page.get_by_text("2 pairs of shoes and 3 outfits")).to_be_visible()
    expect(page.get_by_text("as Windows-1251")).to_be_visible()
    keep.dblclick()
    expect(page.get_by_text("can be undone under Manage")).to_be_visible()
    assert Catalog.open("shop").caption(0) == "Белая блузка"

    tab(page, "Manage")
    button(page, "Undo the replace").dblclick()
    expect(page.get_by_role("button", name="Garment spare").first).to_be_visible()
    assert catalogs.manifest("shop").counts["outfits"] == 24

    tab(page, "Manage")
    page.get_by_label("Type its name to confirm").fill("shop")
    button(page, "Delete").click()
    expect(button(page, "Undo the delete")).to_be_visible()
    assert catalogs.names() == ["sample"]
    button(page, "Undo the delete").click()
    expect(page.get_by_text("2 pairs of shoes and 24 outfits.", exact=False)).to_be_visible()
    expect(page.get_by_role("button", name="Garment spare").first).to_be_visible()
    assert catalogs.names() == ["sample", "shop"]
