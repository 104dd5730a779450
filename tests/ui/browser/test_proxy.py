"""The app behind a real nginx, which rewrites Host and puts it under a path."""

import re
import shutil
import socket
import subprocess

import pytest
from driving import button, go, outfits, upload
from helpers import encoded, photo, until
from playwright.sync_api import expect
from test_server import status

import garmrec
from garmrec.ui.gate import PublicUrl

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
CONFIG = """
daemon off; master_process off; pid {folder}/pid; error_log {folder}/log; events {{}}
http {{
  access_log off; client_max_body_size 0;
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port};
    location {location} {{
      proxy_pass {upstream}; proxy_http_version 1.1; proxy_buffering off;
      proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;
    }}
  }}
}}
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def proxy(tmp_path):
    """Its address, and a function that starts it."""
    if not NGINX:
        pytest.skip("nginx is not installed")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    processes = []

    def start(location, upstream):
        config = tmp_path / "nginx.conf"
        config.write_text(
            CONFIG.format(folder=tmp_path, port=port, location=location, upstream=upstream)
        )
        processes.append(subprocess.Popen([NGINX, "-c", config, "-e", tmp_path / "log"]))
        until(lambda: is_listening(port))

    yield f"http://127.0.0.1:{port}", start
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.parametrize("strips_prefix", [True, False])
@pytest.mark.downloads
def test_a_guest_keeps_their_link_under_a_path_prefix(serve, visit, proxy, strips_prefix):
    origin, start = proxy
    public = f"{origin}/user/anna/proxy"
    server = serve(f"--public-url={public}/")
    start("/user/anna/proxy/", server.url + "/" * strips_prefix)
    _, guest = server.secrets
    assert f"{public}/?secret={guest}" in server.printed
    assert status(server) == 401 and status(server, Origin="http://other.example") == 403

    page = visit(f"{public}/errors?catalog=sample&errors.view=Memory")
    page.get_by_label("The secret").fill(guest)
    button(page, "Sign in").click()
    expect(page.locator(".entries li").first).to_be_visible()
    assert [cookie["path"] for cookie in page.context.cookies() if "garmrec" in cookie["name"]] == [
        "/user/anna/proxy"
    ] * 2
    page.goto(f"{public}/?top=t007&secret={guest}")
    outfits(page)
    assert page.url.startswith(f"{public}/?") and "t007" in page.url and guest not in page.url
    if strips_prefix:
        upload(page, encoded(photo()))
        expect(page.locator(".start h2")).to_have_text("What the model saw")
        go(page, "Compare")
        expect(page).to_have_url(re.compile(f"^{public}/compare"))


def test_a_proxy_that_was_not_named_is_refused_with_its_cause(serve, visit, proxy):
    origin, start = proxy
    server = serve()
    start("/", server.url)
    visit(origin)
    until(lambda: f"--public-url {origin}" in server.printed)
    assert server.printed.count("--public-url") == 1


def test_a_public_url_is_written_as_a_browser_sends_it():
    assert PublicUrl.parse("HTTPS://Hub.Example:443/a/B/") == ("https://hub.example", "/a/B")
    for wrong in (
        "hub.example",
        "ftp://hub.example",
        "http://a@hub.example",
        "http://h/?x",
        "http://h/a;b",
    ):
        with pytest.raises(garmrec.GarmrecError, match="cannot be the public URL"):
            PublicUrl.parse(wrong)
