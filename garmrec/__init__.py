"""Outfit recommendation that shows its work.

import garmrec
answer = garmrec.recommend(top="t001", user="sim-denim")
print(answer.outfits[0])
"""

from garmrec.api.answers import add_run, evaluate, load, recommend, serve
from garmrec.api.catalogs import delete_catalog, import_catalog, pack, redo, remove, undo, unpack
from garmrec.api.listing import (
    list_baselines,
    list_catalogs,
    list_items,
    list_outfits,
    list_tops,
    list_users,
)
from garmrec.api.runs import activate, cancel, doctor, get, list_runs, resume, sweep, train
from garmrec.errors import GarmrecError
from garmrec.query import Query

__all__ = [
    "GarmrecError",
    "Query",
    "activate",
    "add_run",
    "cancel",
    "delete_catalog",
    "doctor",
    "evaluate",
    "get",
    "import_catalog",
    "list_baselines",
    "list_catalogs",
    "list_items",
    "list_outfits",
    "list_runs",
    "list_tops",
    "list_users",
    "load",
    "pack",
    "recommend",
    "redo",
    "remove",
    "resume",
    "serve",
    "sweep",
    "train",
    "undo",
    "unpack",
]
