import http.client
import re

import cv2
import numpy as np
import psutil
import pytest
from driving import button, outfits
from helpers import ROOT
from playwright.sync_api import expect

from garmrec.workspace.profiles import Profiles

SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}


def status(server, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.request("GET", path, headers=headers | (SOCKET if path.endswith("stream") else {}))
    return connection.getresponse().status


@pytest.mark.parametrize("script", [None, ROOT / "app.py"], ids=["garmrec", "streamlit run"])
def test_it_answers_this_machine_alone(serve, visit, script):
    server = serve(script=script)
    listening = [
        c.laddr.ip
        for c in psutil.Process(server.process.pid).net_connections()
        if c.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"]
    assert (status(server), status(server, "/_stcore/stream", Origin=server.url)) == (200, 101)
    for path in ("/", "/_stcore/health", "/_stcore/stream"):
        for foreign in (
            {"Host": "other.example"},
            {"Origin": "http://other.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
        ):
            assert status(server, path, **foreign) == 403
    page, asked = visit("about:blank"), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(server.url)
    outfits(page)
    assert all(url.startswith((server.url, "data:", "blob:")) for url in asked)


def test_guests_need_the_secret_and_cannot_change_anything(serve, visit, home):
    mine = Profiles("sample").create("The host's own")
    server = serve("--share", "--address=127.0.0.1")
    owner, guest = server.secrets
    for path in (
        "/",
        "/train",
        "/_stcore/health",
        "/favicon.png",
        "/media/x.csv",
        "/?secret=wrong",
        "/?secret=",
    ):
        assert status(server, path) == 401
    assert status(server, "/_stcore/stream", Origin=server.url) == 403

    page = visit(server.url)
    page.get_by_label("The secret").fill(guest)
    button(page, "Sign in").click()
    outfits(page)
    button(page, "Like outfit 1").click()
    page.mouse.move(0, 0)
    expect(page.locator(".outfits i.taste")).to_have_count(10)
    page.reload()
    expect(page.locator(".outfits i.taste")).to_have_count(10)
    other_guest = visit(f"{server.url}/?secret={guest}")
    other_guest.goto(page.url)
    expect(other_guest.get_by_role("alert")).to_contain_text("has no profile")
    outfits(other_guest)
    assert Profiles("sample").all() == [mine]
    for name in ("train", "data", "review"):
        page.goto(f"{server.url}/{name}")
        outfits(page)  # the server has no such page for a guest, and shows the first
    page.goto(f"{server.url}/?profile={mine.id}")
    expect(page.get_by_role("alert")).to_contain_text("has no profile")
    page.goto(f"{server.url}/experiments")
    expect(page.locator(".js-plotly-plot").first).to_be_visible()
    expect(page.get_by_role("button", name="Run this sweep")).to_have_count(0)
    assert str(home) not in page.content()

    host = visit(f"{server.url}/profiles?profile={mine.id}&secret={owner}")
    button(host, "Delete").click()
    button(host, "Delete this profile").click()
    button(host, "Undo deleting").wait_for()
    host.goto(f"{server.url}/profiles?secret={guest}")
    button(host, "Undo deleting").click()
    expect(host).to_have_url(re.compile(mine.id))
    assert Profiles("sample").all() == [mine]
    host.get_by_role("link", name="Train").click()
    expect(button(host, "Start training")).to_be_visible()

    for visitor in (page, host):
        visitor.goto(f"{server.url}/compare?compare.view=vote")
    expect(page.get_by_text("No vote is open")).to_be_visible()
    button(host, "Start the vote").click()
    join = page.get_by_role("link", name="Join the vote")
    expect(join).to_be_visible()
    expect(page.locator(".tally, .invitation").or_(button(page, "Close the vote"))).to_have_count(0)
    link = f"{server.url}{join.get_attribute('href')}?secret={guest}"
    expect(host.locator("code")).to_have_text(link)
    code = np.frombuffer(host.get_by_alt_text("A QR code").screenshot(), np.uint8)
    assert (
        cv2.QRCodeDetectorAruco().detectAndDecode(cv2.imdecode(code, cv2.IMREAD_COLOR))[0] == link
    )
