"""`garmrec get mango`, against a server on the loopback interface."""

import shutil
import threading

import pandas as pd
import pytest
from helpers import command, until, write
from ranges import SMALL, queued
from servers import asked, redirect, serving

import garmrec
from garmrec.catalog import downloads, web
from garmrec.catalog.archives import Room
from garmrec.errors import GarmrecError
from garmrec.jobs import catalogs as catalog_jobs
from garmrec.jobs import data_sets
from garmrec.progress import UNKNOWN, silent
from garmrec.workspace import catalogs, runs

BODY = bytes(range(256)) * 1000
ARCHIVE = "getting/mango/download/archive"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(web, "FIRST_WAIT", 0)
    with serving() as running:
        yield running


@pytest.fixture(scope="module")
def datathon(source, tmp_path_factory):
    """The drawn range as a zip in Mango's layout."""
    root = tmp_path_factory.mktemp("mango") / "datathon"
    items, outfits = (pd.read_csv(source / f"{name}.csv") for name in ("items", "outfits"))
    shutil.copytree(source / "photos", root / "images")
    products = {
        "cod_modelo_color": items["id"],
        "des_product_category": items["slot"].map({"top": "Tops", "bottom": "Bottoms"}),
        "des_product_family": items["slot"].map({"shoes": "Footwear"}),
        "des_filename": items["image"],
    }
    worn = {"cod_outfit": outfits["outfit"], "cod_modelo_color": outfits["item"]}
    for name, table in (("product_data", products), ("outfit_data", worn)):
        write(root / "dataset" / f"{name}.csv", pd.DataFrame(table).to_csv(index=False))
    shutil.make_archive(root, "zip", root.parent, root.name)
    return root.with_suffix(".zip").read_bytes()


def with_ranges(body, version, *, at_most=None):
    """A server that resumes, and breaks off each answer after some bytes."""

    def answer(handler):
        start, headers = 0, {"ETag": version}
        if handler.headers["If-Range"] == version:
            start = int(handler.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            headers["Content_Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
        handler.answer(body[start:], status=206 if start else 200, cut_at=at_most, **headers)

    return answer


def download(url, folder, progress=silent):
    downloads.download(url, folder / "file", Room(1, folder), progress)
    return (folder / "file").read_bytes()


def test_a_cut_download_goes_on_where_it_stopped(server, tmp_path):
    server.answers.update({"/": redirect("/a"), "/a": with_ranges(BODY, '"1"', at_most=60_000)})
    with pytest.raises(web.WebError, match="broke off"):
        download(server.url, tmp_path)
    assert download(server.url, tmp_path) == BODY
    assert asked(server).count("/a") == 5
    server.answers["/a"] = with_ranges(BODY[::-1], '"2"')
    assert download(server.url, tmp_path) == BODY[::-1]


def test_a_download_of_unknown_size_claims_no_share(server, tmp_path):
    server.answers["/"], told = lambda handler: handler.answer(BODY, sized=False), []
    assert download(server.url, tmp_path, lambda *report: told.append(report)) == BODY
    assert {total for *_, total in told} == {UNKNOWN} and told[-1][1] == len(BODY)


def test_a_dead_link_says_how_to_import_a_copy(server):
    result = command("get", "mango", "--from", f"{server.url}/gone.zip")
    about, problem = result.stderr.splitlines()[0], result.stderr.splitlines()[-1]
    assert result.returncode == 1 and "Mango's" in about and "MB" in about and "minutes" in about
    assert "404" in problem and "garmrec get mango --from PATH" in problem
    assert catalogs.names() == ["sample"]


def test_what_cannot_work_is_refused_before_the_download(server, source):
    garmrec.import_catalog(source, "mango")
    for data_set, options, words in (
        ("zara", {}, "no data set"),
        ("mango", {}, "holds other data"),
        ("mango", {"name": "other", "preset": "fast"}, "preset"),
        ("mango", {"name": "other", "source": "nowhere.zip"}, "neither"),
    ):
        with pytest.raises(GarmrecError, match=words):
            garmrec.get(data_set, **{"source": server.url} | options)
    assert not server.requests


def test_a_download_and_a_training_that_no_job_owns_are_taken_up(server, datathon, home):
    """Release 0.2 leaves them so."""
    write(home / ARCHIVE, datathon[:50_000])
    write(home / f"{ARCHIVE}.version", '"1"')
    server.answers["/"] = with_ranges(datathon, '"1"')
    data_sets.fetch(runs.Origin("mango", server.url, "mango"), silent)
    assert [headers["Range"] for _, headers in server.requests] == ["bytes=49999-"]
    stopped = runs.update(queued("mango").id, state="cancelled", pid=None)
    job = garmrec.get("mango", preset="quick", settings=SMALL, device="cpu", detach=True)
    assert job.run == garmrec.cancel("mango").id == stopped.id


def test_one_job_is_cancelled_and_resumed_at_each_step(server, datathon, home, tmp_path):
    # Without a stated size, a cut connection shows only when the archive is read.
    server.answers["/"] = lambda handler: handler.answer(datathon, sized=False, cut_at=50_000)
    options = {"source": server.url, "preset": "quick", "epochs": 1, "device": "cpu"}
    with pytest.raises(GarmrecError, match="cut off"):
        garmrec.get("mango", **options)

    cancelled = threading.Event()

    def stall(handler):
        handler.answer(datathon, cut_at=50_000, ETag='"1"')
        cancelled.wait(60)

    server.answers["/"] = stall
    job, archive = garmrec.get("mango", source=server.url, detach=True), home / ARCHIVE
    process = runs.get(job.run).process()
    assert garmrec.get("mango", source=server.url, detach=True).run == job.run
    for other in ({"source": tmp_path}, {"name": "second"}, {"settings": {"fhn.bits": 16}}):
        with pytest.raises(GarmrecError, match="already, with other options"):
            garmrec.get("mango", detach=True, **other)
    until(lambda: archive.exists() and archive.stat().st_size)
    assert garmrec.cancel("mango").state == "cancelled"
    cancelled.set()
    until(lambda: not process.is_running())

    server.answers["/"] = with_ranges(datathon, '"1"')
    run = garmrec.get("mango", source=server.url, detach=True).run
    until(lambda: runs.get(run).catalog)
    assert run == job.run and server.requests[-1][1]["Range"]
    assert garmrec.cancel("mango").state == "cancelled"

    # The worker is the training, so nothing works on once it is killed.
    garmrec.resume("mango", detach=True).process().kill()
    until(lambda: not any(one.live for one in runs.listed()))
    with pytest.raises(GarmrecError, match="is failed, so there is nothing to cancel"):
        garmrec.cancel("mango")

    server.requests.clear()
    result = command("get", "mango", "--from", server.url)
    assert result.returncode == 0 and "trained and ready" in result.stdout
    assert not server.requests and not archive.parent.exists()
    (listed,) = garmrec.list_runs("mango")
    assert (listed["id"], listed["active"], runs.get(run).preset) == (run, True, "quick")
    assert server.url not in (runs.get(run).folder / "run.json").read_text()

    assert garmrec.get("mango") == garmrec.get("mango", **options) == ("done", "mango", run)
    for other, words in (({"source": tmp_path}, "--from"), ({"epochs": 2}, "garmrec train mango")):
        with pytest.raises(GarmrecError, match=words):
            garmrec.get("mango", **other)

    # The model that saw photos is now the one that is lent, and a loan does not take its place.
    write(tmp_path / "mine" / "tops" / "a.jpg", garmrec.load("mango").catalog.photo(0))
    garmrec.import_catalog(tmp_path / "mine", "mine")
    assert garmrec.list_runs("mine")[0]["name"] == "Borrowed from mango"
    assert catalog_jobs.lenders() == ["mango", "sample", "mine"]
