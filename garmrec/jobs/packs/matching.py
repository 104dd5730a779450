"""Which catalog of this workspace a pack joins, if any."""

from contextlib import suppress

import pandas as pd

from garmrec import workspace
from garmrec.catalog import identity
from garmrec.catalog.catalog import Catalog
from garmrec.errors import GarmrecError
from garmrec.jobs.packs.archive import Label
from garmrec.workspace import catalogs, formats
from garmrec.workspace.catalogs import Manifest
from garmrec.workspace.runs import Run


def data_key(catalog: Catalog) -> str:
    """The same for any two imports of the same data, whatever format they are stored in.

    A wardrobe has no outfits to tell it from another, so it goes by its items.
    """
    if len(catalog.outfits):
        return identity.fingerprint(catalog.items, catalog.outfits, catalog.users)
    return formats.digest(sorted(_garments(catalog)))


def for_catalog(label: Label, packed: Catalog, name: str | None) -> Manifest | None:
    """The catalog that has all of the packed one already. With None, the name is free.

    Without a name, the packed catalog is also found if it has been renamed here.
    """

    def has_it_all(manifest: Manifest) -> bool:
        own = Catalog(manifest)
        return data_key(own) == label.data and bool(_garments(packed).isin(_garments(own)).all())

    if name is None:
        for manifest in catalogs.listed():
            if manifest.uid == label.uid and has_it_all(manifest):
                return manifest
    wanted = workspace.checked_name(label.name if name is None else name).casefold()
    taken = next((other for other in catalogs.names() if other.casefold() == wanted), None)
    if taken is None:
        return None
    if not has_it_all(manifest := catalogs.manifest(taken)):
        raise GarmrecError(
            f"A catalog named {taken!r} exists already, with other data, and unpacking overwrites "
            "nothing. Give the pack's catalog another name (--name)."
        )
    return manifest


def for_run(label: Label, run: Run, name: str | None) -> Manifest:
    """The catalog with the data that the run was made on, or was shown with when it was packed."""

    def has_its_data(manifest: Manifest) -> bool:
        if manifest.counts["outfits"] and manifest.fingerprint == run.fingerprint:
            return True
        return data_key(Catalog(manifest)) == label.data

    if name is not None:
        if not has_its_data(manifest := catalogs.manifest(name)):
            raise GarmrecError(
                f"The catalog {name!r} holds other data than {label.name!r}, which this run "
                "belongs to. Import the same data, or pack the whole catalog."
            )
        return manifest
    fitting = []
    for manifest in catalogs.listed():
        with suppress(GarmrecError):  # a damaged catalog hides no other
            if has_its_data(manifest):
                fitting.append(manifest)
    if not fitting:
        raise GarmrecError(
            f"This pack holds a run alone, and no catalog here has the data of {label.name!r}. "
            "Import the same data first, or pack the whole catalog."
        )
    same_uid = [manifest for manifest in fitting if manifest.uid == label.uid]
    same_name = [manifest for manifest in fitting if manifest.name == label.name]
    best = same_uid or same_name or fitting
    if len(best) > 1:
        names = ", ".join(manifest.name for manifest in best)
        raise GarmrecError(f"Several catalogs have this run's data: {names}. Name one (--name).")
    return best[0]


def _garments(catalog: Catalog) -> pd.Index:
    return pd.Index(catalog.items["id"] + "#" + catalog.items["digest"])
