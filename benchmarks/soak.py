"""Use the app at random for a while: python benchmarks/soak.py [--minutes 30]

Prints the server's memory and the workspace's size each minute. It fails on any exception, and if
an action does not go through.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:1] = [str(ROOT), str(ROOT / "tests"), str(ROOT / "tests" / "ui" / "browser")]

import psutil
from driving import Server, launch, watched
from playwright.sync_api import Error, sync_playwright

from benchmarks.visitor import Visitor


def shuffled_rounds(visitor):
    while True:
        deeds = visitor.deeds()
        yield from visitor.rng.sample(deeds, len(deeds))


def soak(visitor, server, minutes):
    """Returns how many actions did not go through."""
    deeds, done, stuck, began = shuffled_rounds(visitor), Counter(), 0, time.monotonic()
    visitor.reload()
    for minute in range(1, minutes + 1):
        while time.monotonic() < began + 60 * minute:
            deed = next(deeds)
            done[deed.__name__] += 1
            try:
                deed()
                visitor.page.wait_for_timeout(1000)
                visitor.check()
            except Error as error:
                stuck += 1
                reason = " ".join(error.message.splitlines()[:3])
                print(f"{deed.__name__} did not go through at {visitor.page.url}: {reason}")
                visitor.tidy_up()
        memory = psutil.Process(server.process.pid).memory_info().rss
        disk = sum(path.stat().st_size for path in server.home.rglob("*"))
        print(
            f"{minute} min: {done.total()} actions, {stuck} stuck, {memory / 1e6:.0f} MB memory, "
            f"{disk / 1e6:.1f} MB disk",
            flush=True,
        )
    print(", ".join(f"{name} {count}" for name, count in done.most_common()))
    return stuck


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        home = Path(folder, "home")
        os.environ["GARMREC_HOME"] = str(home)
        server = Server(home)
        try:
            browser = launch(playwright).new_context(viewport={"width": 1440, "height": 900})
            browser.set_default_timeout(30_000)
            rng = random.Random(options.seed)
            visitor = Visitor(watched(browser.new_page()), server.url, Path(folder), rng)
            stuck = soak(visitor, server, options.minutes)
        finally:
            if "Traceback" in (printed := server.stop()):
                print(printed)
    return int(bool(stuck) or "Traceback" in printed)


if __name__ == "__main__":
    sys.exit(main())
