"""Outfit recommendation that shows its work.

import garmrec
answer = garmrec.recommend(top="t001", user="sim-denim")
print(answer.outfits[0])
"""

from garmrec.api import (
    activate,
    cancel,
    delete_catalog,
    evaluate,
    import_catalog,
    list_catalogs,
    list_runs,
    list_tops,
    list_users,
    load,
    recommend,
    resume,
    serve,
    sweep,
    train,
    undo,
)
from garmrec.errors import GarmrecError

__all__ = [
    "GarmrecError",
    "activate",
    "cancel",
    "delete_catalog",
    "evaluate",
    "import_catalog",
    "list_catalogs",
    "list_runs",
    "list_tops",
    "list_users",
    "load",
    "recommend",
    "resume",
    "serve",
    "sweep",
    "train",
    "undo",
]
