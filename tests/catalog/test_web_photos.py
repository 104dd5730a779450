import gzip
import threading
import time

import httpx
import pytest
from helpers import swatch, write
from servers import asked, redirect, serving

import garmrec
from garmrec.catalog import web, web_photos
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.vision import decode

#: Nothing listens here. The tests' classifier calls it private, and 127.0.0.1 public.
PRIVATE = "127.0.0.2"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(web, "FIRST_WAIT", 0)
    with serving() as running:
        running.answers.update({f"/{number}.jpg": swatch(number) for number in range(30)})
        yield running


@pytest.fixture
def names(monkeypatch):
    """The only names that resolve. A list of answers is given out in turn."""
    known = {"shop.test": [["127.0.0.1"]], "intranet.test": [[PRIVATE]], PRIVATE: [[PRIVATE]]}

    def resolve(host):
        return known[host].pop(0) if len(known[host]) > 1 else known[host][0]

    monkeypatch.setattr(web, "resolve", resolve)
    monkeypatch.setattr(web, "is_public", lambda address: address != PRIVATE)
    return known


def table(*photos):
    rows = (f"{number},Tops,{url}\n" for number, url in enumerate(photos))
    return "".join(["sku,type,image\n", *rows]).encode()


def causes(made):
    return {case: kind["cause"] for kind in made.report["skipped"] for case in kind["cases"]}


def test_a_failed_photo_is_tried_again_and_then_reported(server, tmp_path, monkeypatch):
    monkeypatch.setattr(decode, "MAX_BYTES", 5000)
    monkeypatch.setattr(web, "TIMEOUT", httpx.Timeout(0.4))
    statuses = iter([503, 429, 200])
    answers = {
        "/busy": lambda handler: handler.answer(swatch(1), status=next(statuses)),
        "/moved": redirect("/2.jpg"),
        "/page": b"<html>Sign in</html>",
        "/huge": lambda handler: handler.answer(bytes(6000), sized=False),
        "/cut": lambda handler: handler.answer(swatch(3), cut_at=50),
        "/silent": lambda handler: time.sleep(1),
        "/circle": redirect("/circle"),
        "/file": redirect(write(tmp_path / "private.jpg", swatch(4)).as_uri()),
    }
    server.answers.update(answers)
    urls = [server.url + path for path in [*answers, "/gone"]]
    made = garmrec.import_catalog(write(tmp_path / "shop.csv", table(*urls, "http://")), "shop")
    assert [Catalog(made).photo(row) for row in range(made.counts["top"])] == [swatch(1), swatch(2)]
    expected = [
        "not a photo",
        "larger",
        "broke off",
        "in time",
        "redirects",
        "http",
        "404",
        "valid",
    ]
    for number, words in enumerate(expected, 2):
        assert words in causes(made)[str(number)]
    assert (asked(server).count("/cut"), asked(server).count("/gone")) == (3, 1)


def test_photos_are_fetched_side_by_side(server, tmp_path):
    together = threading.Barrier(4, timeout=10)

    def wait_for_the_others(handler):
        together.wait()
        handler.answer(swatch(0))

    server.answers.update({f"/{number}": wait_for_the_others for number in range(4)})
    path = write(tmp_path / "shop.csv", table(*(f"{server.url}/{number}" for number in range(4))))
    assert garmrec.import_catalog(path, "shop").counts["top"] == 4


def test_an_interrupted_import_does_not_fetch_again(server, tmp_path, home):
    path = write(tmp_path / "shop.csv", table(*(f"{server.url}/{n}.jpg" for n in range(30))))

    def interrupt(label, done, total):
        if (label, done) == ("Fetching photos", 20):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        garmrec.import_catalog(path, "shop", progress=interrupt)
    server.requests.clear()
    assert garmrec.import_catalog(path, "shop").counts["top"] == 30
    assert len(server.requests) <= 10
    assert not list((home / "cache" / "fetched").iterdir())


def test_a_server_that_is_down_is_given_up(server, tmp_path, monkeypatch):
    monkeypatch.setattr(web_photos, "GIVE_UP_AFTER", 2)
    server.answers.update({f"/{n}": lambda handler: handler.answer(status=500) for n in range(60)})
    path = write(tmp_path / "shop.csv", table(*(f"{server.url}/{n}" for n in range(60))))
    with pytest.raises(GarmrecError, match="kept failing"):
        garmrec.import_catalog(path, "shop")
    assert len(set(asked(server))) < 20


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_feed_is_known_by_its_content_and_its_paths_are_relative_to_it(server, pack):
    server.answers.update({"/feed?key=1": pack(table("1.jpg", "/2.jpg")), "/page": b"<html>"})
    assert garmrec.import_catalog(f"{server.url}/feed?key=1", "shop").counts["top"] == 2
    with pytest.raises(GarmrecError, match="web page"):
        garmrec.import_catalog(f"{server.url}/page", "other")


def test_a_public_feed_leads_to_no_private_address(server, names):
    port = server.server_port
    shop = f"http://shop.test:{port}"
    names["both.test"] = [["127.0.0.1", PRIVATE]]
    names["fickle.test"] = [["127.0.0.1"], [PRIVATE]]
    hosts = ("shop.test", "fickle.test", PRIVATE, "intranet.test", "both.test")
    urls = [f"http://{host}:{port}/{number}.jpg" for number, host in enumerate(hosts)]
    server.answers.update({"/feed": table(*urls, f"{shop}/in"), "/in": redirect(urls[3])})
    made = garmrec.import_catalog(f"{shop}/feed", "shop")
    # The name that changes its answer was asked once, and served from the address that was checked.
    assert Catalog(made).ids.tolist() == ["0", "1"]
    assert all("private" in causes(made)[item] for item in "2345")
    assert dict(server.requests)["/1.jpg"]["Host"] == f"fickle.test:{port}"
    with pytest.raises(GarmrecError, match="private"):
        garmrec.import_catalog(f"{shop}/in", "other")


def test_what_a_local_file_fetched_does_not_reach_a_public_feed(server, tmp_path, monkeypatch):
    feed = server.answers["/feed"] = table(f"{server.url}/1.jpg")
    local = write(tmp_path / "shop.csv", feed)
    assert garmrec.import_catalog(local, "shop", dry_run=True).counts["top"] == 1
    verdicts = iter([True])  # for the feed, and not for its photo
    monkeypatch.setattr(web, "is_public", lambda address: next(verdicts, False))
    with pytest.raises(GarmrecError, match="private"):
        garmrec.import_catalog(f"{server.url}/feed", "shop")
    assert asked(server) == ["/1.jpg", "/feed"]


def test_which_addresses_are_public():
    private = "127.0.0.1 10.1.2.3 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 :: ::1"
    private += " fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    assert not any(map(web.is_public, private.split()))
    assert all(map(web.is_public, ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"]))
