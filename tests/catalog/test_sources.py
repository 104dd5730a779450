import errno
import io
import os
import shutil
import sys
import tarfile
import tempfile
import threading
import unicodedata
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from helpers import swatch, write

import garmrec
from garmrec.catalog import sources
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.workspace import catalogs


@pytest.fixture
def archive(source, tmp_path):
    return Path(shutil.make_archive(tmp_path / "range", "zip", source.parent, source.name))


@pytest.fixture
def server(archive):
    body = archive.read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if "missing" in self.path else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body if "whole" in self.path else body[:1000])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_a_folder_a_zip_a_tar_and_a_url_give_one_catalog(source, archive, server, tmp_path, home):
    tar = shutil.make_archive(tmp_path / "range", "gztar", source)
    made = [
        garmrec.import_catalog(s, f"c{n}")
        for n, s in enumerate([source, archive, tar, f"{server}/whole"])
    ]
    assert len({manifest.fingerprint for manifest in made}) == 1
    assert not list((home / "tmp").iterdir())


@pytest.mark.parametrize(("path", "words"), [("half", "broke off"), ("missing", "404")])
def test_a_failed_download_leaves_nothing(server, home, path, words):
    with pytest.raises(GarmrecError, match=words):
        garmrec.import_catalog(f"{server}/{path}", "range")
    assert catalogs.names() == ["sample"]
    assert not list((home / "tmp").iterdir())


@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "..\\out.txt", "{tmp}/out.txt"])
def test_an_archive_cannot_write_outside_its_folder(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as zipped:
        zipped.writestr(name.format(tmp=tmp_path), "x")
    with pytest.raises(GarmrecError, match="outside its folder"):
        garmrec.import_catalog(tmp_path / "bad.zip", "bad")
    assert not list(tmp_path.rglob("out.txt"))


def test_links_in_an_archive_are_not_followed(tmp_path):
    with tarfile.open(tmp_path / "bad.tar", "w") as tarred:
        link, file = tarfile.TarInfo("door"), tarfile.TarInfo("door/out.txt")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        tarred.addfile(link)
        tarred.addfile(file, io.BytesIO())
    with pytest.raises(GarmrecError, match="neither photos nor a known layout"):
        garmrec.import_catalog(tmp_path / "bad.tar", "bad")
    assert not (tmp_path / "out.txt").exists()


def test_the_size_limit_holds_for_archives_and_downloads(archive, server):
    for source in (archive, f"{server}/whole"):
        with pytest.raises(GarmrecError, match="larger than"):
            garmrec.import_catalog(source, "big", max_gb=1e-5)


@pytest.mark.parametrize(
    ("name", "words"),
    [("TINY", "exists already"), ("sample", "built-in"), ("../up", "cannot be a name")],
)
def test_nothing_is_overwritten_unasked(tiny, source, name, words):
    with pytest.raises(GarmrecError, match=words):
        garmrec.import_catalog(source, name)


def test_runs_follow_a_catalog_through_renaming_and_replacing(tiny, source):
    catalogs.rename("tiny", "Été 2027")
    garmrec.import_catalog(source, "Été 2027", replace=True)
    assert garmrec.load("Été 2027").run_id == tiny.run_id
    assert garmrec.evaluate("Été 2027")


@pytest.fixture
def downloads(tmp_path):
    """A private photo, beside which archives are put, and a range of one top to pack."""
    write(tmp_path / "Downloads" / "tops" / "private.jpg", swatch(1))
    write(tmp_path / "small" / "a.jpg", swatch(2))
    write(tmp_path / "small" / "items.csv", "id,slot,image\nt,top,a.jpg\n")
    return tmp_path / "Downloads"


@pytest.mark.parametrize(
    ("name", "kind"), [("outfits.tar", "tar"), ("items.tgz", "gztar"), ("Outfits.ZIP", "zip")]
)
def test_an_archive_named_like_a_table_is_an_archive(downloads, tmp_path, name, kind):
    Path(shutil.make_archive(tmp_path / "a", kind, tmp_path / "small")).rename(downloads / name)
    assert Catalog(garmrec.import_catalog(downloads / name, "range")).ids.tolist() == ["t"]


def test_a_table_brings_its_own_folder_or_nothing(downloads, tmp_path):
    assert garmrec.import_catalog(tmp_path / "small" / "items.csv", "range").counts["top"] == 1
    for name in ("outfits.csv", "items.xls"):
        with pytest.raises(GarmrecError, match=f"{name} is a table"):
            garmrec.import_catalog(write(downloads / name, "id\n"), "other")


def test_what_lies_around_a_catalog_is_reported(downloads, tmp_path):
    (tmp_path / "small").rename(downloads / "small")
    assert [kind["cases"] for kind in garmrec.import_catalog(downloads, "a").report["skipped"]] == [
        ["tops"]
    ]


@pytest.mark.parametrize(
    ("form", "encoding"), [("NFC", "utf-8"), ("NFD", "utf-8"), ("NFC", "cp437")]
)
def test_accents_survive_a_zip_that_does_not_name_its_encoding(tmp_path, form, encoding):
    name = unicodedata.normalize(form, "café.jpg").encode(encoding)
    stand_in = "x" * len(name)  # Python would mark the real name as UTF-8, which `zip` does not
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped:
        zipped.writestr("items.csv", "id,slot,image\nt,top,café.jpg\n")
        zipped.writestr(stand_in, swatch(1))
    write(tmp_path / "a.zip", (tmp_path / "a.zip").read_bytes().replace(stand_in.encode(), name))
    made = garmrec.import_catalog(tmp_path / "a.zip", "range")
    assert (made.counts["top"], made.report["skipped"]) == (1, [])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_file_names_that_are_not_utf_8(tmp_path):
    for name, content in ((b"caf\xe9.jpg", swatch(1)), (b"caf\xe8.jpg", b""), (b"\xe9.txt", b"")):
        write(tmp_path / "mine" / "tops" / os.fsdecode(name), content)
    made = garmrec.import_catalog(tmp_path / "mine", "mine")
    assert Catalog(made).ids.tolist() == ["tops/caf\\xe9"]
    assert sum(kind["count"] for kind in catalogs.manifest("mine").report["skipped"]) == 2


def test_each_failure_to_unpack_has_its_own_cause(archive, tmp_path, monkeypatch):
    whole = archive.read_bytes()
    locked = bytearray(whole)
    locked[whole.rindex(b"PK\x01\x02") + 8] |= 1
    for content, words in (
        (whole[:5000], "cut off or damaged"),
        (bytes(locked), "password"),
        (swatch(1), "neither a folder nor"),
    ):
        with pytest.raises(GarmrecError, match=words):
            garmrec.import_catalog(write(tmp_path / "given.zip", content), "range")

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", full)
    with pytest.raises(GarmrecError, match="disk is full"):
        garmrec.import_catalog(archive, "range")
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(GarmrecError, match="disk is too full"):
        garmrec.import_catalog(archive, "range")


@pytest.mark.parametrize("kind", ["zstdtar", "gztar", "bztar", "xztar"])
def test_a_compressed_tar_is_imported_unless_it_is_damaged(source, tmp_path, kind):
    tar = Path(shutil.make_archive(tmp_path / "range", kind, source))
    assert garmrec.import_catalog(tar, "range", dry_run=True).counts["outfits"]
    whole = tar.read_bytes()
    middle = len(whole) // 2
    for damaged in (whole[:20], whole[:middle], whole[:middle] + bytes(middle), whole[:-3]):
        with pytest.raises(GarmrecError, match="cut off or damaged"):
            garmrec.import_catalog(write(tar, damaged), "range")


def test_a_pack_is_not_imported(tiny, tmp_path):
    pack = garmrec.pack("tiny", out=tmp_path / "tiny.garmrec").file
    shutil.unpack_archive(pack, tmp_path / "downloads" / "tiny", "zip")
    for given in (pack, tmp_path / "downloads"):
        with pytest.raises(GarmrecError, match="use unpack"):
            garmrec.import_catalog(given, "other")


def test_uploaded_photos_are_found_without_their_folders_unless_that_is_ambiguous(tmp_path):
    def upload(cells, names):
        rows = "".join(f"{number},top,{cell}\n" for number, cell in enumerate(cells))
        files = [(name, swatch(number)) for number, name in enumerate(names)]
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        given = sources.gathered([("items.csv", f"id,slot,image\n{rows}".encode()), *files], folder)
        return Catalog(garmrec.import_catalog(given, "range", replace=True))

    catalog = upload(["photos/a.jpg", "C:\\Shoot\\B.JPG", "photos/a.jpg"], ["a.jpg", "b.jpg"])
    assert [catalog.photo(row) for row in range(3)] == [swatch(0), swatch(1), swatch(0)]
    with pytest.raises(GarmrecError, match="either of blue/a.jpg and red/a.jpg"):
        upload(["red/a.jpg", "blue/a.jpg"], ["a.jpg"])
    with pytest.raises(GarmrecError, match="Several files are called 'a.jpg'"):
        upload(["red/a.jpg"], ["a.jpg", "a.jpg"])
