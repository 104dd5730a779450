import shutil

from driving import button
from playwright.sync_api import expect

import garmrec
from garmrec.workspace import catalogs, runs


def test_a_catalog_is_downloaded_as_a_pack_and_unpacked(app, visit, tmp_path):
    page = visit(f"{app}/data?catalog=tiny")
    page.get_by_role("radio", name="Move").click()
    with page.expect_download() as download:
        button(page, "Download the pack").click()
    assert download.value.suggested_filename == "tiny.garmrec"
    pack = shutil.copyfile(download.value.path(), tmp_path / "tiny.garmrec")
    page.get_by_label("Or the path of a pack").fill(str(pack))
    page.get_by_role("textbox", name="Catalog's name").fill("moved")
    button(page, "Unpack").dblclick()
    expect(button(page, "See recommendations")).to_be_visible()
    page.wait_for_url("**catalog=moved*")
    assert runs.answering(catalogs.manifest("moved")).has_model
    garmrec.delete_catalog("moved")  # other tests share this workspace
    garmrec.undo("moved", discard=True)
