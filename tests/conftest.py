import os
import shutil

import pytest
from helpers import write_tables

import garmrec


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has an empty workspace of its own."""
    monkeypatch.setenv("GARMREC_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A small drawn range as a team's own tables. Tests that change it work on a copy."""
    return write_tables(tmp_path_factory.mktemp("source"))


@pytest.fixture(scope="session")
def trained_home(tmp_path_factory, source):
    folder = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GARMREC_HOME", str(folder))
        garmrec.import_catalog(source, "tiny")
        garmrec.train("tiny", preset="quick", device="cpu")
    return folder


@pytest.fixture
def tiny(home, trained_home):
    """The catalog `tiny`, with a quick model on show."""
    shutil.copytree(trained_home, home, dirs_exist_ok=True)
    return garmrec.load("tiny")


@pytest.fixture
def sample():
    return garmrec.load("sample")


def pytest_configure(config):
    if hasattr(config, "workerinput"):  # each of several workers keeps to one core
        os.environ["OMP_NUM_THREADS"] = "1"
