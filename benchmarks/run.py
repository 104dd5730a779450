"""Measure each piece of work beside its baseline: python benchmarks/run.py [--data DIR] [--json]

With --large, the baseline is the release, and the inputs are 670,000 generated items and Mango.
The script exits with 1 if a row misses its target.
"""

import argparse
import importlib
import json
import os
import sys
import tempfile
from pathlib import Path

import platformdirs

ROOT = Path(__file__).resolve().parent.parent
sys.path[:1] = [str(ROOT), str(ROOT / "tests" / "ui" / "browser")]
GROUPS = ("search", "growth", "answers", "app", "training")
LARGE_GROUPS = ("evaluate", "errors", "starts", "mango")


def parsed():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, help="a folder with mango/ and iqon-ids/ (default: the drawn sample)")
    add("--home", help="a workspace to keep between runs (default: a new one)")
    add("--large", action="store_true", help="measure the rows that are held against the release")
    add(
        "--work",
        type=Path,
        default=platformdirs.user_cache_path("garmrec-benchmarks"),
        help="where --large keeps the release, the items and both workspaces: about 12 GB",
    )
    add("--only", nargs="+", choices=GROUPS + LARGE_GROUPS, help="some groups of rows")
    add("--seed", type=int, help="default: fresh inputs each time")
    add("--json", action="store_true")
    options = parser.parse_args()
    groups = LARGE_GROUPS if options.large else GROUPS
    options.only = options.only or groups
    if not set(options.only) <= set(groups):
        parser.error(
            f"these groups need --large, and it takes no others: {', '.join(LARGE_GROUPS)}"
        )
    return options


def usual_figures(options):
    with tempfile.TemporaryDirectory() as home:
        os.environ["GARMREC_HOME"] = options.home or home
        import numpy as np

        from benchmarks.inputs import Inputs

        inputs = Inputs(options.data, np.random.default_rng(options.seed))
        for group in options.only:
            yield from importlib.import_module(f"benchmarks.{group}").measure(inputs)


def large_figures(options):
    from benchmarks import large

    for group in options.only:
        yield from getattr(large, group)(options.work.resolve(), options.data)


def line(figure, *, as_json):
    if as_json:
        return json.dumps({**vars(figure), "ratio": float(figure.ratio), "met": figure.met})
    target = f"{'at most' if figure.at_most else 'at least'} {figure.target:g}"
    verdict = "met" if figure.met else "MISSED"
    return f"{figure.name}: {figure.ratio:.4g} ({target}: {verdict}). {figure.detail}"


def main():
    options, missed = parsed(), False
    for figure in (large_figures if options.large else usual_figures)(options):
        missed |= not figure.met
        print(line(figure, as_json=options.json), flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
