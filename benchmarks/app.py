"""From a click to a painted board, in Chromium."""

import sys
from pathlib import Path

import numpy as np
import psutil
from driving import Server, launch
from playwright.sync_api import sync_playwright

import garmrec
from benchmarks.answers import started
from benchmarks.figures import Figure, faster, once, within
from garmrec import workspace
from garmrec.ui import gallery

#: Clicks the n-th top, and resolves once its id is shown, every picture is loaded and a frame drawn.
#: It waits for changes: polling would make every waiting tab draw frames, on the same cores.
CLICK = """async ([n, id, plain]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const roots = plain ? [document] : [...document.querySelectorAll('[data-testid^=stBidiComponent], [data-testid^=stBidiComponent] > *')].flatMap(e => e.shadowRoot ?? []);
  const all = (selector) => roots.flatMap(root => [...root.querySelectorAll(selector)]);
  const shown = () => plain ? all('h2').some(h => h.textContent === id) : all('.start h2').some(h => h.title === id);
  const changed = new Promise((resolve, reject) => {
    const watcher = new MutationObserver(() => shown() && resolve(watcher.disconnect()));
    for (const root of roots) watcher.observe(root, {subtree: true, childList: true, characterData: true});
    setTimeout(reject, 30000);
  });
  const began = performance.now();
  all(plain ? `.st-key-pick${n} button` : `[data-key=pick${n + 1}]`)[0].click();
  await changed;
  do await frame(); while (!all('img').every(image => image.complete));
  await frame();
  return (performance.now() - began) / 1000;
}"""
BOARD = "[...document.querySelectorAll('[data-testid^=stBidiComponent], [data-testid^=stBidiComponent] > *')].some(e => e.shadowRoot?.querySelector('.outfits'))"
LOCAL = ("--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false")


def opened(browser, server, catalog, ready=BOARD):
    page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
    page.goto(f"{server.url}/?catalog={catalog}")
    page.wait_for_function(ready, polling=20, timeout=120_000)
    return page


def gallery_ids(name):
    catalog = garmrec.load(name).catalog
    return list(enumerate(catalog.ids[gallery.order(catalog, "top")[:20]]))[1:]


def click_time(page, catalog, *, plain=False):
    seconds = []
    for number, top in gallery_ids(catalog):
        page.wait_for_timeout(400)
        seconds.append(page.evaluate(CLICK, [number, top, plain]))
    page.context.close()
    return float(np.median(seconds))


def measure(inputs):
    catalog, large = inputs.catalog, inputs.large()
    bare = started([sys.executable, "-c", "import torch, streamlit"])
    with sync_playwright() as playwright:
        browser, servers = launch(playwright), []

        def serve(*options, **how):
            servers.append(Server(workspace.home(), *options, **how))
            return servers[-1]

        try:
            baseline = opened(
                browser,
                serve(*LOCAL, script=Path(__file__).with_name("plain_board.py")),
                catalog,
                "document.querySelector('h2')",
            )
            slow = click_time(baseline, catalog, plain=True)
            servers.pop().stop()
            colds = []
            for _ in range(3):
                while servers:
                    browser.contexts[-1].close()
                    servers.pop().stop()
                page, cold = once(lambda: opened(browser, serve(), catalog))
                colds.append(cold)
            yield within("app, start to answer", np.median(colds), bare, 2)
            quick = click_time(page, catalog)
            yield faster("click to painted board", slow, quick, 3)
            alone = psutil.Process(servers[-1].process.pid).memory_info().rss
            pages, seconds = [opened(browser, servers[-1], catalog) for _ in range(10)], []
            for number, top in gallery_ids(catalog)[:6]:
                pages[0].wait_for_timeout(1000)
                for page in pages:
                    page.evaluate(
                        f"([n, id]) => {{ window.clicked = new Promise(go => setTimeout(go, 300)).then(() => ({CLICK})([n, id, false])) }}",
                        [number, top],
                    )
                seconds += [page.evaluate("window.clicked") for page in pages]
            yield within("ten browsers at once, p95", np.percentile(seconds, 95), 1, 1)
            crowd = psutil.Process(servers[-1].process.pid).memory_info().rss
            yield Figure(
                "memory with ten browsers",
                crowd / alone,
                1.5,
                f"{crowd / 1e6:.0f} MB against {alone / 1e6:.0f} MB with one",
                True,
            )
            for page in pages:
                page.context.close()
            yield within(
                "click on 100,000 items",
                click_time(opened(browser, servers[-1], large), large),
                quick,
                1.5,
            )
            held = psutil.Process(servers[-1].process.pid).memory_info().rss
            yield Figure(
                "memory serving 100,000 items",
                held / 2e9,
                1,
                f"{held / 1e6:.0f} MB against 2000 MB",
                True,
            )
        finally:
            for server in servers:
                server.stop()
