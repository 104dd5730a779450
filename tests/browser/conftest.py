import pytest
from driving import Server, launch
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=45_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def serve(home):
    servers = []

    def start(*options, **how):
        servers.append(Server(home, *options, **how))
        return servers[-1]

    yield start
    for server in servers:
        assert "Traceback" not in server.stop()


@pytest.fixture
def visit(browser):
    contexts = []

    def open_(url, **options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(45_000)
        page.goto(url)
        return page

    yield open_
    for context in contexts:
        context.close()
