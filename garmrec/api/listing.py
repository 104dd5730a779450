"""What the workspace holds, as lists of dicts. Nothing here loads torch."""

from typing import Any

lazy from pyarrow.compute import equal
lazy from pyarrow.parquet import ParquetFile

from garmrec.errors import GarmrecError
from garmrec.workspace import SAMPLE
lazy from garmrec.arrays import gather
lazy from garmrec.catalog.catalog import SPLITS, Catalog
lazy from garmrec.recommender import baselines
lazy from garmrec.slots import PIECES
lazy from garmrec.workspace import catalogs, runs
lazy from garmrec.workspace.profiles import Profiles


def list_catalogs() -> list[dict[str, Any]]:
    """Each catalog with its counts and the run on show."""
    return [
        {
            "id": m.name,
            "layout": m.layout,
            "drawn": m.drawn,
            **m.counts,
            "active_run": runs.active_id(m),
        }
        for m in catalogs.listed()
    ]


def list_tops(catalog: str = SAMPLE) -> list[dict[str, Any]]:
    """Each top with its text and labels."""
    return _rows(catalog, "items", ["id", "text", "category", "colour"], slot="top")


def list_items(catalog: str = SAMPLE) -> list[dict[str, Any]]:
    """Each top, bottom and pair of shoes, with its slot, text and labels.

    Price, currency, link, stock and audience are None where they are not known.
    """
    labels = ["id", "slot", "text", "category", "colour", "group", "model"]
    offer = ["price", "currency", "link", "stock", "audience"]
    rows = _rows(catalog, "items", labels + offer)  # a table may lack the offer's columns
    return [row | {name: row.get(name) or None for name in offer} for row in rows]


def list_outfits(catalog: str = SAMPLE, *, split: str | None = None) -> list[dict[str, Any]]:
    """Each outfit's pieces and user by id, or None, and its split.

    Args:
        catalog: The catalog's name.
        split: Only `train`, `valid` or `test`. A recommender that is to be scored here must learn
            from train alone.
    """
    if split not in (None, *SPLITS):
        raise GarmrecError(f"A split is train, valid or test, not {split!r}.")
    opened = Catalog.open(catalog)
    outfits = opened.split(split) if split else opened.outfits
    columns = {piece: gather(opened.ids, outfits[piece], None) for piece in PIECES}
    columns["user"] = gather(opened.users["id"].to_numpy(object), outfits["user"], None)
    columns["split"] = outfits["split"].to_numpy(object)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def list_baselines(catalog: str = SAMPLE) -> list[dict[str, Any]]:
    """The simple rules that the catalog has the data for. Each id can stand for a run's."""
    usable = baselines.for_catalog(catalogs.manifest(catalog))
    return [{"id": name, "recommends": own.description} for name, own in usable.items()]


def list_users(catalog: str = SAMPLE) -> list[dict[str, Any]]:
    """The catalog's users, and the profiles that were built from likes."""
    built = Profiles(catalogs.manifest(catalog).uid).all()
    users = _rows(catalog, "users", ["id", "name", "simulated"])
    return users + [{"id": p.id, "name": p.name, "simulated": False} for p in built]


def _rows(catalog: str, table: str, columns: list[str], slot: str = "") -> list[dict[str, Any]]:
    with catalogs.manifest(catalog).table(table) as path:
        file = ParquetFile(path)
        rows = file.read(columns)
        if slot:
            rows = rows.filter(equal(file.read(["slot"])["slot"], slot))
    return rows.to_pylist()
