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


def test_each_change_is_explained_and_can_be_undone(serve, visit, tmp_path):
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
    expect(page.get_by_role("status").filter(has_text="can be undone under Manage")).to_be_visible()
    assert Catalog.open("shop").caption(0) == "Белая блузка"

    button(page, "Remove Garment t5").dblclick()
    expect(button(page, "Remove Garment t5")).to_have_count(0)
    button(page, "Remove Garment t1").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Outfits that go")
    button(dialog, "Remove").dblclick()
    expect(page.get_by_text("4 tops, 4 bottoms, 2 pairs of shoes and 2 outfits")).to_be_visible()

    tab(page, "Manage")
    rows = page.locator(".runs tr")
    expect(rows).to_contain_text(["Holds", "1 (t1)", "1 (t5)", "1 (spare)"])
    expect(rows.nth(1)).to_contain_text("kB")
    for number, action in enumerate(("remove", "remove", "replace"), 1):
        button(rows.nth(number), f"Undo the {action}").dblclick()
        expect(rows.nth(number)).to_contain_text(f"Redo the {action}")
    assert catalogs.manifest("shop").counts["outfits"] == 24
    button(page, "Redo the replace").click()
    expect(button(page, "Undo the replace")).to_be_visible()

    tab(page, "Browse")
    button(page, "Garment t5 is: shoes").click()
    expect(dialog).to_contain_text("can no longer be redone")
    button(dialog, "Cancel").click()
    expect(dialog).to_have_count(0)
    assert len(catalogs.manifest("shop").steps) == 3

    tab(page, "Manage")
    page.get_by_label("Type its name to confirm").fill("shop")
    button(page, "Delete").click()
    expect(button(page, "Undo the delete")).to_be_visible()
    assert catalogs.names() == ["sample"]
    button(page, "Undo the delete").click()
    button(page, "Free its space").click()
    expect(dialog).to_contain_text("nowhere else")
    button(dialog, "Remove for good").click()
    expect(rows).to_have_count(0)
    assert catalogs.names() == ["sample", "shop"] and not catalogs.manifest("shop").steps
