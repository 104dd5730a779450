import io
import shutil
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import garmrec
from garmrec.errors import GarmrecError
from garmrec.store import catalogs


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
            garmrec.import_catalog(source, "big", max_gigabytes=1e-5)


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
