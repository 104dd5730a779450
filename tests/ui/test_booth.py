"""The voter's requests, through the gate."""

import re

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from garmrec.evaluation.votes import starting
from garmrec.ui import access, server
from garmrec.ui.gate import Sharing
from garmrec.workspace import catalogs, votes

ORIGIN = "http://testserver"


@pytest.fixture
def sharing(monkeypatch):
    monkeypatch.setattr(access, "sharing", Sharing())
    return access.sharing


@pytest.fixture
def vote():
    return starting.start(catalogs.manifest("sample"), "popular", starting.STYLISTS, pairs=12)


@pytest.fixture
def stranger(sharing):
    return TestClient(Starlette(middleware=server.middleware()))


@pytest.fixture
def guest(stranger, sharing, vote):
    assert stranger.get(f"/vote/{vote.id}?secret={sharing.guest}").url == f"{ORIGIN}/vote/{vote.id}"
    return stranger


def an_answer(guest, vote):
    token = guest.get(f"/vote/{vote.id}/pairs").json()["pairs"][0]["token"]
    return {"token": token, "answer": "left"}


def test_nothing_is_served_without_the_secret(stranger, vote):
    for path in ("", "?secret=wrong", "/pairs", "/answers"):
        assert stranger.get(f"/vote/{vote.id}{path}").status_code == 401
        assert stranger.post(f"/vote/{vote.id}{path}", json={}).status_code == 401


def test_a_link_leads_only_to_this_site_and_the_host_stays_host(stranger, sharing, vote):
    stranger.follow_redirects = False
    for path, target in (("/%2Fother.example", "/other.example"), ("/%5Cother", "/%5Cother")):
        assert stranger.get(f"{path}?secret={sharing.owner}").headers["location"] == target
    for path in ("/", "/compare", f"/vote/{vote.id}"):
        stranger.get(f"{path}?secret={sharing.guest}")
        assert stranger.cookies[sharing.cookie] == sharing.owner


def test_a_voter_gets_pictures_and_nothing_else(guest, vote):
    page = guest.get(f"/vote/{vote.id}").text
    assert "These garments are drawn" in page
    assert not any(secret in page for secret in (vote.key, *vote.first, *vote.second))
    first = guest.get(f"/vote/{vote.id}/pairs").json()
    rest = guest.get(f"/vote/{vote.id}/pairs?after={first['pairs'][-1]['token']}").json()
    pairs = first.pop("pairs") + rest["pairs"]
    assert first == {"more": True, "answered": 0, "total": 12} and not rest["more"]
    assert len({pair["token"] for pair in pairs}) == 12
    for pair in pairs:
        assert list(pair) == ["token", "top", "left", "right"]
        assert len(pair["left"]) == len(pair["right"])
        pictures = [pair["top"], *pair["left"], *pair["right"]]
        assert all(re.fullmatch(r"data:image/\w+;base64,[\w+/=]+", own) for own in pictures)
    answer = an_answer(guest, vote)
    for sent, counted in ((answer, True), (answer, True), (answer | {"answer": "right"}, False)):
        assert guest.post(f"/vote/{vote.id}/answers", json=sent).json() == {"counted": counted}
    assert len(votes.ballots(vote)) == 1


def test_a_bad_request_is_refused_and_stores_nothing(guest, vote):
    good, path = an_answer(guest, vote), f"/vote/{vote.id}/answers"
    as_json = {"Content-Type": "application/json"}
    for status, request in [
        (403, {"json": good, "headers": {"Origin": "http://other.example"}}),
        (400, {"data": good}),
        (400, {"content": b"\xff{", "headers": as_json}),
        (400, {"json": [good]}),
        (400, {"json": good | {"answer": "first"}}),
        (400, {"json": good | {"token": 0}}),
        (400, {"json": good | {"name": "x" * 1000}}),
        (422, {"json": good | {"token": "0" * 16}}),
    ]:
        assert guest.post(path, **request).status_code == status
    assert guest.post("/vote/*/answers", json=good).status_code == 404
    votes.close(vote)
    assert guest.post(path, json=good).text == "This vote is closed."
    assert votes.ballots(vote) == []
