"""Measure each piece of work beside its baseline: python benchmarks/run.py [--data DIR] [--json]"""

import argparse
import importlib
import json
import os
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:1] = [str(ROOT), str(ROOT / "tests" / "browser")]
GROUPS = ("search", "growth", "answers", "app", "training")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, help="a folder with mango/ and iqon-ids/; without it, the drawn sample"
    )
    parser.add_argument("--home", help="a workspace to keep between runs (default: a new one)")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--seed", type=int, help="default: fresh inputs each time")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["GARMREC_HOME"] = options.home or home
        import numpy as np

        from benchmarks.inputs import Inputs

        inputs = Inputs(options.data, np.random.default_rng(options.seed))
        missed = False
        for group in options.only:
            for figure in importlib.import_module(f"benchmarks.{group}").measure(inputs):
                missed |= not figure.met
                if options.json:
                    print(
                        json.dumps(
                            {**vars(figure), "ratio": float(figure.ratio), "met": figure.met}
                        ),
                        flush=True,
                    )
                else:
                    target = f"{'at most' if figure.at_most else 'at least'} {figure.target:g}"
                    verdict = "met" if figure.met else "MISSED"
                    print(
                        f"{figure.name}: {figure.ratio:.4g} ({target}: {verdict}). {figure.detail}",
                        flush=True,
                    )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
