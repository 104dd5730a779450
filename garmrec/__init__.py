"""Outfit recommendation that shows its work.

import garmrec
answer = garmrec.recommend(top="t001", user="sim-denim")
print(answer.outfits[0])
"""

from garmrec.api import (
    activate,
    add_run,
    cancel,
    delete_catalog,
    doctor,
    evaluate,
    get,
    import_catalog,
    load,
    pack,
    recommend,
    resume,
    serve,
    sweep,
    train,
    undo,
    unpack,
)
from garmrec.errors import GarmrecError
from garmrec.listing import (
    list_baselines,
    list_catalogs,
    list_items,
    list_outfits,
    list_runs,
    list_tops,
    list_users,
)

__all__ = [
    "GarmrecError",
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
    "resume",
    "serve",
    "sweep",
    "train",
    "undo",
    "unpack",
]
