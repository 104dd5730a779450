"""Open a method by its id. Only a trained run loads torch."""

import threading
from collections import OrderedDict

from garmrec.catalog.catalog import Catalog
from garmrec.progress import Progress, silent
from garmrec.recommender import baselines
from garmrec.recommender.method import Method, Scorer
from garmrec.recommender.predictions import Predictions
from garmrec.workspace import catalogs, runs
from garmrec.workspace.catalogs import Manifest
lazy from garmrec.recommender import trained

#: How many methods that hold a model or a table stay loaded. Baselines are counted apart.
_KEPT = 3
_loaded: OrderedDict[tuple[str, str], Scorer] = OrderedDict()
_loading = threading.Lock()


def checked_id(manifest: Manifest, wanted: str | None = None) -> str:
    """The id of a baseline or of a finished run of the catalog; by default, the run on show."""
    if wanted is not None and wanted in baselines.BASELINES:
        return wanted
    return runs.answering(manifest, wanted).id


def titles(manifest: Manifest) -> dict[str, str]:
    """What to call each method of a catalog, by id: the run on show, other runs, baselines."""
    on_show = runs.active_id(manifest)
    finished = [run for run in runs.listed(manifest) if run.answers]
    finished.sort(key=lambda run: run.id != on_show)
    named = {r.id: f"{r.name} · {'on show' if r.id == on_show else r.id}" for r in finished}
    return named | {name: own.origin for name, own in baselines.for_catalog(manifest).items()}


def usual_pair(manifest: Manifest) -> tuple[str, str]:
    """What to compare at first: the newest run against the run on show, or else against the run
    before it. A single run stands against the strongest baseline.
    """
    current = [r.id for r in runs.listed(manifest) if r.answers and runs.is_current(r, manifest)]
    on_show = [run for run in current[1:] if run == runs.active_id(manifest)]
    usable = baselines.for_catalog(manifest)
    strongest = "same-group" if manifest.has_photos else "worn-before"
    simple = sorted(usable, key=lambda name: name != strongest)
    first, second, *_ = *current[:1], *on_show, *current[1:], *simple, "random", "random"
    return first, second


def opened(catalog: Catalog, wanted: str | None = None, progress: Progress = silent) -> Scorer:
    """A new copy of a method."""
    method_id = checked_id(catalog.manifest, wanted)
    if method_id in baselines.BASELINES:
        return baselines.named(method_id, catalog)
    run = runs.get(method_id)
    if run.predictions is not None:
        return Predictions(catalog, run)
    return trained.read(catalog, run, progress)


def loaded(catalog: str, wanted: str | None = None) -> Scorer | None:
    """What `shared` would return, if that needs no loading."""
    manifest = catalogs.manifest(catalog)
    key = (str(manifest.folder), checked_id(manifest, wanted))
    found = _loaded.get(key)
    return found if found and _is_current(found.catalog, manifest) else None


def shared(catalog: str, wanted: str | None = None, progress: Progress = silent) -> Scorer:
    """The process's one copy of a method, on the catalog as it is now."""
    if found := loaded(catalog, wanted):
        return found
    with _loading:
        if found := loaded(catalog, wanted):
            return found
        found = opened(_open_catalog(catalogs.manifest(catalog)), wanted, progress)
        _keep(found)
        return found


def method(catalog: str, wanted: str | None = None, progress: Progress = silent) -> Method:
    """The same, for a caller that needs outfits. The model of a catalog of ids is refused."""
    return shared(catalog, wanted, progress).as_method()


def _open_catalog(manifest: Manifest) -> Catalog:
    """Methods of one catalog share its tables."""
    in_use = (own.catalog for own in _loaded.values())
    return next((own for own in in_use if _is_current(own, manifest)), None) or Catalog(manifest)


def _is_current(catalog: Catalog, manifest: Manifest) -> bool:
    opened = catalog.manifest  # an undo brings back old files, with more moves on record
    same_tables = (opened.files, opened.moves) == (manifest.files, manifest.moves)
    return same_tables and (opened.folder, opened.uid) == (manifest.folder, manifest.uid)


def _keep(scorer: Scorer) -> None:
    key = (str(scorer.catalog.manifest.folder), scorer.run_id)
    _loaded[key] = scorer
    _loaded.move_to_end(key)
    is_baseline = scorer.run_id in baselines.BASELINES
    alike = [own for own in _loaded if (own[1] in baselines.BASELINES) == is_baseline]
    for oldest in alike[:-_KEPT]:
        del _loaded[oldest]
