"""The command line's words."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from garmrec.cli import commands, doctor, getting, importing, moving, recommending

_RUN_HELP = "a run, or a baseline such as popular (default: the run on show)"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"garmrec: {message}. See `{self.prog} --help`.\n")


def parse(arguments: list[str]) -> argparse.Namespace:
    """With no command, serve."""
    root = _Parser(
        prog="garmrec",
        description="Show and debug outfit recommendation. With no command, open the app.",
    )
    verbs = root.add_subparsers(metavar="COMMAND", required=True)

    def verb(name: str, command: Callable[[argparse.Namespace], int | None], about: str) -> Any:
        parser = verbs.add_parser(name, help=about, description=about)
        parser.set_defaults(command=command)
        return parser.add_argument

    add = verb("serve", commands.serve, "open the app")
    add("--port", type=_port, help="default: 8501, or the next free one")
    add("--no-browser", action="store_true")
    add("--share", action="store_true", help="let guests in from the network, behind a secret")
    add("--address", help="with --share, the address to listen on (default: all)")
    add("--public-url", metavar="URL", help="where a proxy shows the app; it then needs a secret")

    add = verb("import", importing.import_, "make a catalog of a folder, table, archive or URL")
    add("source")
    add("--name", required=True)
    add(
        "--format",
        help="tables, shopify, woocommerce, magento, google, products, photos, mango, iqon3000, "
        "gpbpr, polyvore-u, polyvore-outfits or maryland (default: detected)",
    )
    importing.mapping_options(add)
    add("--replace", action="store_true", help="overwrite a catalog of that name")
    add("--add", action="store_true", help="add items to the catalog of that name, or correct them")
    add("--borrow", metavar="CATALOG", help="show it with this catalog's model")
    add("--encoding", help="of the tables, such as cp1250 (default: detected)")
    add("--variant", help="630, 53, 519 or 32 of Polyvore-U; disjoint or nondisjoint")
    add("--max-gb", type=float, default=50, help="the most to download or unpack (default: 50)")
    add("--dry-run", action="store_true", help="say what would be kept and lost; store nothing")
    _json(add)

    getting.options_of_get(verb("get", getting.get, "download real photos, and train on them"))

    add = verb("undo", importing.undo, "take back the last replace or delete of a catalog")
    add("catalog", nargs="?", help="default: whichever was replaced or deleted last")
    add("--discard", action="store_true", help="instead, remove the kept data for good")

    add = verb("train", commands.train, "train a catalog's models")
    _training(add)
    add("--models", help="some of mann,mf,fhn; the others come from the run on show")
    add("--name", help="what to call the run")
    add("--activate", action="store_true", help="show the catalog with this model when it is done")

    add = verb("sweep", commands.sweep, "run an experiment for the Experiments page")
    _training(add)
    add("experiment", help="ranking, memory, bits, fhn, mann, rivals, backbones, likes or folds")
    add("--split", choices=("valid", "test"), default="valid")
    add("--seeds", type=int)
    _json(add)

    add = verb("recommend", recommending.recommend, "recommend bottoms and outfits for tops")
    add("--catalog", default="sample")
    for flag, metavar in (("top", "ID"), ("image", "FILE"), ("bottom", "ID"), ("shoes", "ID")):
        add(
            f"--{flag}",
            dest="queries",
            action="append",
            metavar=metavar,
            type=lambda v, f=flag: (f, v),
            help="a garment to start from; repeat for more",
        )
    add("--all", action="store_true", help="answer for every top of the catalog, with --out")
    add("--out", metavar="FILE", help="the .csv or .parquet file to write every top's outfits to")
    add("--user", metavar="ID", help="a profile, from `list users`")
    add("--run", metavar="ID", help=_RUN_HELP)
    add("-k", type=int, default=10, help="entries in each list, up to 100")
    recommending.limit_options(add)
    _ranking(add)
    add("--html", metavar="FILE", help="also write a self-contained page")
    _json(add)

    add = verb("add-run", recommending.add_run, "make a run of another recommender's predictions")
    add("catalog")
    add("file", help="a table with top, rank and bottom, and optionally shoes, score and user")
    add("--name", help="what to call the run (default: the file's name)")
    add("--encoding", help="of a text table, such as cp1250 (default: detected)")
    _json(add)

    add = verb("evaluate", commands.evaluate, "score a model on held-out outfits, beside baselines")
    add("catalog")
    add("--run", metavar="ID", help=_RUN_HELP)
    add("--split", choices=("valid", "test"), default="test")
    add(
        "--against", metavar="RUN", help="another run or a baseline, to get paired differences from"
    )
    _ranking(add)
    add("--photos", action="store_true", help="also give the tops as uploads, clean and on clutter")
    add("--full", action="store_true", help="in a large catalog, score every pair and ablation")
    _json(add)

    add = verb("pack", moving.pack, "write a catalog with its runs, or one run, as a file to move")
    add("catalog")
    add("--out", metavar="FILE", required=True, help="the file to write, such as shop.garmrec")
    add("--run", metavar="ID", help="pack this run alone, for a catalog with the same data")
    _json(add)

    add = verb("unpack", moving.unpack, "add what a pack holds to this workspace")
    add("file")
    add("--name", help="what to call its catalog; for a run alone, the catalog that it joins")
    add("--max-gb", type=float, default=50, help="the most to unpack (default: 50)")
    _json(add)

    add = verb("list", commands.list_, "list what the workspace has")
    add("what", choices=("catalogs", "tops", "items", "outfits", "users", "runs", "baselines"))
    add("--catalog")
    _json(add)

    _json(verb("doctor", doctor.doctor, "list the devices, and try a tiny training on each"))
    verb("settings", commands.settings, "list a preset's settings")("--preset", default="default")
    verb("cancel", commands.cancel, "end a run")("run")
    add = verb("resume", commands.resume, "go on with a failed or cancelled run")
    add("run")
    _slurm(add)
    add("--detach", action="store_true")
    verb("activate", commands.activate, "show a run's catalog with its model")("run")

    bare = not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help"))
    return root.parse_args(["serve"] * bare + arguments)


def _training(add: Any) -> None:
    add("catalog")
    add("--preset", default="default", help="default, quick, paper, paper-alexnet or finetune")
    add("--epochs", type=int, help="for each model")
    add("--seed", type=int)
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="see `garmrec settings`")
    add("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
    add("--gpus", type=int, metavar="N", help="use N GPUs or, with --device cpu, N processes")
    add("--on", choices=("local", "slurm"), default="local", help="where to run (default: local)")
    _slurm(add)
    add("--detach", action="store_true", help="run in the background, and print the run's id")


def _slurm(add: Any) -> None:
    add("--partition", metavar="NAME", help="on Slurm (default: as last time)")
    add("--time", metavar="LIMIT", help="on Slurm, such as 90m, 4h or 2d (default: as last time)")
    add("--cpus", type=int, metavar="N", help="on Slurm, the cores of each process")


def _ranking(add: Any) -> None:
    about = "a ranking setting; ranking.outfits=fhn scores by the FHN alone"
    add("--set", action="append", default=[], metavar="NAME=VALUE", help=about)


def _json(add: Any) -> None:
    add("--json", action="store_true", help="print one JSON object a line")


def _port(text: str) -> int:
    if not (text.isdigit() and 0 < int(text) < 65536):
        raise argparse.ArgumentTypeError("a port is a number from 1 to 65535")
    return int(text)
