import os
import pkgutil
import re
import subprocess
import sys
import zipfile

from helpers import ROOT, objects


def test_the_sample_and_its_models_stay_small():
    files = [
        path for folder in ("assets/sample", "checkpoints") for path in (ROOT / folder).rglob("*")
    ]
    assert sum(path.stat().st_size for path in files if path.is_file()) <= 15_000_000


def test_the_wheel_runs_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    assert {path.name.partition("-")[0] for path in (tmp_path / "site").iterdir()} == {"garmrec"}
    script = (
        "import garmrec.cli, garmrec.ui.server, garmrec.workspace as w\n"
        "assert 'site' in w.builtin().parts and w.builtin('.streamlit', 'config.toml').exists()\n"
        "garmrec.cli.main(['recommend', '--top', 't001', '--json', '--html', 'page.html'])"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert len(objects(done.stdout)[0]["outfits"]) == 10, done.stderr
    assert "Best outfits" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_map_from_equations_names_code_that_exists():
    page = (ROOT / "docs" / "papers.md").read_text(encoding="utf-8")
    places = re.findall(r"(?:`([\w.]+)` in )?`([\w/]+/\w+)\.py`", page)
    assert len(places) > 20
    for name, module in places:
        pkgutil.resolve_name(f"garmrec.{module.replace('/', '.')}:{name}")
