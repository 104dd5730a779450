"""Time every page and command on a trained catalog: python benchmarks/tour.py CATALOG

It works in GARMREC_HOME and adds a case, a profile, runs and an item, so use a spare workspace.
Beside each time stands the longest stretch in which nothing showed that work was going on, and
the memory in use. A command's memory counts at least what this script holds.
"""

import argparse
import os
import pty
import subprocess
import sys
import tempfile
import termios
import time
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:1] = [str(ROOT), str(ROOT / "tests" / "ui" / "browser")]

import psutil
from driving import Server, button, choose, go, launch, upload
from playwright.sync_api import sync_playwright

import garmrec
from benchmarks import watching
from benchmarks.figures import shown
from garmrec import workspace
from garmrec.catalog.catalog import Catalog
from garmrec.jobs import control
from garmrec.workspace import runs


def say(name, seconds, silent, memory):
    print(
        f"{name:34} {shown(seconds):>9}   silent {silent:4.1f} s   {memory / 1e9:.2f} GB",
        flush=True,
    )


def command(name, *words):
    """Run it with a terminal as its standard error."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    moments, said = [time.perf_counter()], b""
    process = subprocess.Popen(
        [sys.executable, "-m", "garmrec", *words], stdout=subprocess.DEVNULL, stderr=terminal
    )
    os.close(terminal)
    with suppress(OSError), open(screen, "rb", buffering=0) as file:  # noqa: PTH123
        while text := file.read(4096):
            moments.append(time.perf_counter())
            said += text
    _, status, usage = os.wait4(process.pid, 0)
    moments.append(time.perf_counter())
    assert status == 0, said.decode()
    silent = max(b - a for a, b in zip(moments, moments[1:], strict=False))
    say(name, moments[-1] - moments[0], silent, usage.ru_maxrss * 1024)


def commands(catalog, folder):
    top, bottom = (catalog.rows(slot)[0] for slot in ("top", "bottom"))
    (folder / "top.jpg").write_bytes(catalog.photo(top))
    own = ("--catalog", catalog.name)
    command("--help", "--help")
    command("settings", "settings")
    for what in ("catalogs", "tops", "users", "runs"):
        command(f"list {what}", "list", what, *own)
    command("activate", "activate", runs.active_id(catalog.manifest))
    by_id = ("recommend", *own, "--top", catalog.ids[top])
    command("recommend --top", *by_id)
    command("recommend --category", *by_id, "--category", catalog.items["category"][bottom])
    command("recommend --html", *by_id, "--html", str(folder / "page.html"))
    command("recommend --image", "recommend", *own, "--image", str(folder / "top.jpg"))
    for when in ("first", "again"):
        command(f"recommend --bottom, {when}", "recommend", *own, "--bottom", catalog.ids[bottom])


def exports(catalog, folder):
    file = str(folder / "outfits.parquet")
    command("recommend --all", "recommend", "--catalog", catalog.name, "--all", "--out", file)
    command("add-run", "add-run", catalog.name, file)
    added = runs.listed(catalog.manifest)[0].id
    command("evaluate --against", "evaluate", catalog.name, "--run", added, "--against", "popular")
    control.delete(added)  # Compare opens on the newest run, and only a trained one has sliders


def changes(catalog, folder):
    """The commands that start runs or change the catalog."""
    command("train --detach", "train", catalog.name, "--preset=quick", "--detach")
    run = runs.listed(catalog.manifest)[0].id
    command("cancel", "cancel", run)
    command("resume --detach", "resume", run, "--detach")
    garmrec.cancel(run)
    if not catalog.manifest.drawn:
        (folder / "bottoms").mkdir()
        photo = catalog.photo(catalog.rows("bottom")[0]) + os.urandom(8)  # so that it is new
        (folder / "bottoms" / "new.jpg").write_bytes(photo)
        command("import --add", "import", str(folder / "bottoms"), "--name", catalog.name, "--add")
        top = catalog.ids[catalog.rows("top")[0]]
        command("recommend after it", "recommend", "--catalog", catalog.name, "--top", top)


def steps(page, catalog):
    """What a visitor does, each with something that is on the page when it is done."""

    def click(selector, number=0):
        return lambda: page.locator(selector).nth(number).click()

    def press(name):
        return lambda: button(page, name).click()

    def text(words):
        return lambda: page.get_by_text(words, exact=True).first.click()

    def visit(name):
        return lambda: go(page, name)

    def slide(key):
        return lambda: page.get_by_role("slider", name="Being often worn").press(key)

    def close():
        page.keyboard.press("Escape")

    def search():
        page.get_by_placeholder("Search by colour").fill("1")

    bottom, top = catalog.rows("bottom")[0], catalog.rows("top")[0]
    category, user = catalog.items["category"][bottom], next(iter(catalog.user_names.values()))
    return [
        ("", lambda: watching.let_warm_up(page), ".outfits"),
        ("Recommend: another top", click(".gallery button.card", 3), ".outfits"),
        ("Recommend: a profile", lambda: choose(page, "Profile", user), "i.taste"),
        ("Recommend: search", search, ".gallery"),
        ("Recommend: why this", click(".outfits .card"), ".trace"),
        ("Recommend: swap", press("Swap the shoes"), ".trace .gallery"),
        ("", close, ".outfits"),
        ("", press("Why not that?"), "[role=dialog] .gallery"),
        ("Recommend: why not that", click("[role=dialog] .gallery button"), ".trace"),
        ("", close, ".outfits"),
        ("", press("Filter"), "text=Bottom: category"),
        ("Recommend: filter", lambda: choose(page, "Bottom: category", category), ".outfits"),
        ("", click(".foot"), ".outfits"),
        ("", press("Save"), "text=Download as HTML"),
        ("Recommend: save", click("[role=dialog] button:has-text('Save')"), ".outfits"),
        ("Recommend: upload", lambda: upload(page, catalog.photo(top)), ".st-key-sides"),
        ("", text("Shoes"), ".gallery"),
        ("Recommend: from shoes, first", click(".gallery button.card"), "text=no sketches here"),
        ("Recommend: from shoes, again", click(".gallery button.card", 1), ".outfits"),
        ("Profiles", visit("Profiles"), ".rating"),
        ("Profiles: a like", click(".rating .rate button"), "text=this taste favours"),
        ("Review", visit("Review"), ".slide"),
        ("Errors", visit("Errors"), ".bars"),
        ("Errors: a slice", click(".bars button"), ".cases"),
        ("Errors: clear", press("Clear"), ".cases"),
        ("Errors: weak spots", text("Weak spots"), ".bars"),
        ("Errors: memory", text("Memory"), ".gallery .both"),
        ("Errors: a search of the memory", search, ".gallery"),
        ("Compare", visit("Compare"), ".verdict"),
        ("Compare: where", text("Where"), ".differences"),
        ("Compare: a slice", click(".differences button"), ".cases"),
        ("Compare: see it", text("See it"), ".pair"),
        ("Compare: next top", press("Next top"), "text=Top 2 of"),
        ("Compare: try a fix", text("Try a fix"), ".compact"),
        ("Compare: a slider, to the board", slide("Home"), ".compact .only"),
        ("Compare: a slider, to the figures", slide("End"), ".verdict"),
        ("Experiments", visit("Experiments"), "text=Run this sweep"),
        ("Train", visit("Train"), ".runs"),
        ("Data", visit("Data"), "text=Preview"),
        ("Data: browse", text("Browse"), ".gallery"),
        ("Data: search", search, ".gallery"),
        ("Data: counts", text("Counts"), ".js-plotly-plot"),
    ]


def pages(catalog, pictures):
    server = Server(workspace.home())
    with sync_playwright() as playwright:
        try:
            page = watching.new_page(launch(playwright))
            url = f"{server.url}/?catalog={catalog.name}"
            first = ("Recommend, first visit", lambda: page.goto(url), ".outfits")
            for number, (name, action, ready) in enumerate([first, *steps(page, catalog)]):
                seconds, silent = watching.timed(page, action, ready)
                if name:
                    memory = psutil.Process(server.process.pid).memory_info().rss
                    say(name, seconds, silent, memory)
                    if pictures:
                        page.screenshot(path=pictures / f"{number:02}.png")
        finally:
            assert "Traceback" not in server.stop(), server.printed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog")
    parts = ("commands", "evaluate", "exports", "pages", "changes")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--pictures", type=Path, help="a folder for a screenshot of each step")
    options = parser.parse_args()
    catalog = Catalog.open(options.catalog)
    with tempfile.TemporaryDirectory() as folder:
        if "commands" in options.only:
            commands(catalog, Path(folder))
        if "evaluate" in options.only:
            command("evaluate", "evaluate", catalog.name)
        if "exports" in options.only:
            exports(catalog, Path(folder))
        if "pages" in options.only:
            pages(catalog, options.pictures)
        if "changes" in options.only:
            changes(catalog, Path(folder))


if __name__ == "__main__":
    main()
