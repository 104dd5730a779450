"""Start the app and a browser. The benchmarks use this too."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def launch(playwright):
    """Chromium from the CHROMIUM setting or the PATH, or else Playwright's own."""
    names = ("chromium", "chromium-browser", "google-chrome")
    found = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    return playwright.chromium.launch(
        executable_path=found, args=[*_QUIET, "--use-fake-device-for-media-stream"]
    )


class Server:
    """The app on a free loopback port. With `script`, that is run by `streamlit run`."""

    def __init__(self, home, *options, script=None, port=0):
        self.home = home
        with socket.create_server(("127.0.0.1", port)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        words = ["garmrec", "serve", "--no-browser", f"--port={self.port}"]
        if script:
            words = ["streamlit", "run", str(script), f"--server.port={self.port}"]
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        with self._log.open("w") as log:
            environment = os.environ | {"GARMREC_HOME": str(home)}
            self.process = subprocess.Popen(
                [sys.executable, "-m", *words, *options],
                stdout=log,
                stderr=log,
                env=environment,
                cwd=self._folder.name,
            )
        for _ in range(3000):
            assert self.process.poll() is None, self.printed
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    break
            time.sleep(0.02)

    @property
    def printed(self):
        return self._log.read_text()

    @property
    def secrets(self):
        """The owner's and the guests'."""
        return re.findall(r"secret=(\S+)", self.printed)[:2]

    def stop(self):
        """Returns all that the server printed."""
        self.process.kill()
        self.process.wait()
        return self.printed


def button(page, name):
    return page.get_by_role("button", name=name).first


def choose(page, label, option):
    """Pick from a select box."""
    box = page.get_by_role("combobox", name=re.compile(re.escape(label) + "$"))
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).first.click()


def watched(page):
    """Follow a page's messages from before it loads, so that `settled` knows of every run."""
    page.runs = runs = SimpleNamespace(is_asked_for=False, is_going=False)

    def sent(frame):
        runs.is_asked_for |= BackMsg.FromString(frame).HasField("rerun_script")

    def received(frame):
        message = ForwardMsg.FromString(frame)
        if message.HasField("new_session"):
            runs.is_asked_for, runs.is_going = False, True
        elif message.HasField("script_finished"):
            runs.is_going = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN

    def opened(stream):
        stream.on("framesent", sent)
        stream.on("framereceived", received)

    page.on("websocket", opened)
    return page


def settled(page):
    """Wait until the runs that a `watched` page has asked for are over, and drawn."""
    deadline = time.monotonic() + 90
    while True:
        page.locator("[data-test-script-state=notRunning]").wait_for()
        page.wait_for_timeout(50)  # a click is sent a moment after it is made
        if not (page.runs.is_asked_for or page.runs.is_going):
            return page.locator("[data-test-script-state=notRunning]").wait_for()
        assert time.monotonic() < deadline, "the page's run does not end"


def upload(page, data, name="photo.jpg"):
    settled(page)
    page.locator("input[type=file]").wait_for(state="detached")
    button(page, "Your photo").click()
    page.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "image/jpeg", "buffer": data}
    )


def go(page, name):
    page.get_by_role("link", name=name, exact=True).click()
    page.wait_for_url(lambda url: (name.lower() in url) or (name == "Recommend" and "/?" in url))


def outfits(page):
    """What the ten outfits are called, once they are there."""
    cards = page.locator(".outfits .card")
    cards.nth(9).wait_for()
    return [card.get_attribute("aria-label") for card in cards.all()]
