import shutil
from dataclasses import replace

import pytest
from driving import Server, launch, watched
from playwright.sync_api import expect, sync_playwright

from garmrec import workspace
from garmrec.workspace import catalogs, runs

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


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory, trained_home):
    home = shutil.copytree(trained_home, tmp_path_factory.mktemp("shared") / "home")
    server = Server(home)
    yield server
    server.stop()


@pytest.fixture
def app(shared_server, monkeypatch):
    """The URL of a server that tests share. It has the catalog `tiny`, and no profile or case."""
    monkeypatch.setenv("GARMREC_HOME", str(shared_server.home))
    for folder in ("profiles", "cases", "flags"):
        shutil.rmtree(shared_server.home / folder, ignore_errors=True)
    before = len(shared_server.printed)
    yield shared_server.url
    assert "Traceback" not in shared_server.printed[before:]


@pytest.fixture
def second_run(app):
    """A copy of the model that `tiny` is shown with, under another name."""
    first = runs.with_model(catalogs.manifest("tiny"))
    second = replace(first, id=workspace.new_id(), name="Second")
    shutil.copytree(first.folder, second.folder)
    yield runs.save(second)
    shutil.rmtree(second.folder, ignore_errors=True)


@pytest.fixture
def visit(browser):
    contexts = []

    def open_(url, **options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
        )
        page = watched(contexts[-1].new_page())
        page.set_default_timeout(45_000)
        page.goto(url)
        return page

    yield open_
    for context in contexts:
        context.close()
