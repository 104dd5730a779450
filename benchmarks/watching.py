"""Time what a visitor does in the browser."""

import re
import time

_STILL_SCORING = re.compile("will take their place|Scoring a random")
#: Notes when the page last changed, and the script's longest run with neither a spinner nor a bar.
_WATCH = """
let since = performance.now();
new MutationObserver(() => { window.busy = performance.now() }).observe(document, {subtree: true, childList: true, attributeFilter: ["data-test-script-state"]});
setInterval(() => {
  const now = performance.now();
  const running = document.querySelector("[data-test-script-state]:not([data-test-script-state=notRunning])");
  if (running) window.busy = now;
  if (!running || document.querySelector("[data-testid=stSpinner], [data-testid=stProgress]")) since = now;
  window.silent = Math.max(window.silent ?? 0, now - since);
}, 20);
"""


def new_page(browser):
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(1_800_000)
    page.add_init_script(_WATCH)
    return page


def let_warm_up(page):
    """After its first page, the server loads what uploads need. That would disturb a timing."""
    page.wait_for_timeout(15_000)


def timed(page, action, ready):
    """Seconds from the action's last click or key until the page rests and shows `ready`, and the
    longest of them in which nothing showed that work was going on.
    """
    page.evaluate(
        "window.silent = window.began = 0;"
        "for (const type of ['click', 'input', 'change', 'keydown'])"
        "  addEventListener(type, () => { window.began = performance.now() }, true)"
    )
    action()
    page.locator(ready).first.wait_for()
    if page.get_by_text(_STILL_SCORING).count():  # it will not rest for minutes
        page.evaluate("window.busy = performance.now()")
    else:
        page.wait_for_timeout(500)
        page.wait_for_function("performance.now() - window.busy > 500")
    milliseconds, silent = page.evaluate("[busy - (window.began ?? 0), silent]")
    return max(0, milliseconds) / 1000, silent / 1000


def until_shown(page, action, ready):
    """Seconds until `ready` shows, for a page that goes on working after that."""
    began = time.perf_counter()
    action()
    page.locator(ready).first.wait_for()
    return time.perf_counter() - began
