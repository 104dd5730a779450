"""Use the app at random for a while: python benchmarks/soak.py [--minutes 30]

Prints the server's memory and the workspace's size each minute, and fails on any exception.
"""

import argparse
import io
import os
import random
import sys
import tempfile
import time
from pathlib import Path

sys.path[:1] = [str(Path(__file__).resolve().parent.parent / "tests" / "browser")]

import psutil
from driving import Server, button, choose, go, launch, upload
from PIL import Image
from playwright.sync_api import Error, sync_playwright

import garmrec


class Visitor:
    """Each method but `any` is one thing that people do."""

    def __init__(self, page, url):
        self.page, self.url, self.rng = page, url, random.Random(0)
        self.catalog = garmrec.load().catalog

    def any(self, selector):
        found = self.page.locator(selector)
        found.first.wait_for()
        found.nth(self.rng.randrange(found.count())).click()
        self.page.wait_for_timeout(500)

    def pick(self):
        self.any(".gallery button.card")

    def explain(self):
        self.any(".board button.card")
        self.page.locator("[role=dialog] .trace").wait_for()
        self.page.keyboard.press("Escape")
        self.page.get_by_role("dialog").wait_for(state="detached")

    def rate(self):
        self.any(".board .rate button")

    def change_profile(self):
        choose(
            self.page, "Profile", "Simulated: " + self.rng.choice(list(self.catalog.users["name"]))
        )

    def upload(self):
        photo = Image.open(
            io.BytesIO(self.catalog.photo(self.rng.randrange(len(self.catalog.items))))
        )
        file = io.BytesIO()
        photo.rotate(self.rng.uniform(-9, 9)).resize((1500, 1500)).save(
            file, "PNG", compress_level=1
        )
        upload(self.page, file.getvalue()[: self.rng.choice([None, None, None, 900])])
        self.page.wait_for_timeout(1500)

    def edit_profile(self):
        go(self.page, "Profiles")
        self.any(".rating .rate button")
        button(self.page, "Undo").click()
        button(self.page, "Delete").click()
        button(self.page, "Delete this profile").click()
        self.reload()

    def wander(self):
        go(self.page, self.rng.choice(["Review", "Errors", "Compare", "Experiments", "Data"]))
        self.page.wait_for_timeout(2000)
        self.reload()

    def cancel_a_run(self):
        go(self.page, "Train")
        choose(self.page, "Preset", "quick")
        self.page.wait_for_timeout(1000)
        button(self.page, "Start training").click()
        self.page.wait_for_timeout(self.rng.uniform(1000, 5000))
        for name in ("Cancel", "Delete"):
            button(self.page, name).click()
        self.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        self.page.wait_for_timeout(500)
        self.reload()

    def reload(self):
        if self.page.get_by_test_id("stException").count():
            raise SystemExit("The page showed an exception.")
        self.page.goto(self.url)
        self.page.locator(".outfits").wait_for()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=30)
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        os.environ["GARMREC_HOME"] = home
        server = Server(home)
        try:
            visitor = Visitor(
                launch(playwright).new_page(viewport={"width": 1440, "height": 900}), server.url
            )
            visitor.page.set_default_timeout(30_000)
            visitor.reload()
            often = [
                visitor.pick,
                visitor.explain,
                visitor.rate,
                visitor.change_profile,
                visitor.upload,
            ] * 3
            deeds, done, stuck = (
                [*often, visitor.edit_profile, visitor.wander, visitor.cancel_a_run],
                0,
                0,
            )
            for minute in range(1, minutes + 1):
                end = time.monotonic() + 60
                while time.monotonic() < end:
                    deed, done = visitor.rng.choice(deeds), done + 1
                    try:
                        deed()
                        visitor.page.wait_for_timeout(1000)
                    except Error as error:
                        stuck += 1
                        print(
                            f"{deed.__name__} did not go through: {error.message.splitlines()[0]}"
                        )
                        visitor.reload()
                memory = psutil.Process(server.process.pid).memory_info().rss
                disk = sum(path.stat().st_size for path in Path(home).rglob("*"))
                print(
                    f"{minute} min: {done} actions, {stuck} stuck, {memory / 1e6:.0f} MB memory, {disk / 1e6:.1f} MB disk",
                    flush=True,
                )
        finally:
            printed = server.stop()
        if "Traceback" in printed:
            raise SystemExit(printed)


if __name__ == "__main__":
    main()
