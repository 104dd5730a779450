"""A saved case as a slide: what it showed, or its question asked again and marked as a replay."""

from typing import Any

from markupsafe import Markup

from garmrec.errors import GarmrecError
from garmrec.recommender import opening
from garmrec.recommender.limits import Limits
from garmrec.recommender.recommender import Recommender
from garmrec.report import export, snapshots
from garmrec.report.export import Scene
from garmrec.settings import FHN_ALONE
from garmrec.workspace import catalogs
from garmrec.workspace.cases import Case
from garmrec.workspace.profiles import Profile


def slide(case: Case, run: str | None = None) -> Markup:
    """The case as it is presented and exported. With a run of its catalog, a replay on that."""
    replay = ""
    try:
        if case.shown and (case.exhibit or not _has_run(case, run)):
            scene = snapshots.scene(case.shown)
        else:
            scene, replay = _replayed(case, run), _why_replayed(case, run)
    except GarmrecError as error:
        scene = Scene(Markup(), Markup(), str(error))
    return export.framed(scene, title=case.title, note=case.note, tags=case.tags, replay=replay)


def run_of(case: Case, wanted: str | None = None) -> str | None:
    """The wanted run, or the case's own, or if that was deleted None, for the one on show."""
    return next((run for run in (wanted, case.run) if _has_run(case, run)), None)


def profiles_of(case: Case) -> list[str | Profile | None]:
    """One profile, or two of a comparison. A built one is as it was when the case was saved."""

    def as_saved(key: str, built: dict[str, Any] | None) -> str | Profile | None:
        return Profile(key, case.catalog, **built) if built else key or None

    second = [] if case.beside is None else [as_saved(case.beside, case.built_beside)]
    return [as_saved(case.profile, case.built_profile), *second]


def _has_run(case: Case, run_id: str | None) -> bool:
    try:
        return bool(run_id and opening.checked_id(catalogs.by_uid(case.catalog), run_id))
    except GarmrecError:
        return False


def _replayed(case: Case, run: str | None) -> Scene:
    method = opening.shared(catalogs.name_of(case.catalog), run_of(case, run))
    if case.fhn_alone and isinstance(method, Recommender):
        method = method.ranked_by(FHN_ALONE)
    if case.photo:
        start = method.photo(case.photo_bytes, case.slot, crop=case.crop, clean=case.clean)
    else:
        start = method.item(case.item, case.slot)
    limits = Limits(**case.limits)
    if case.against:
        other = opening.shared(method.catalog.name, case.against)
        both = [own.recommend(start, case.profile, limits=limits) for own in (method, other)]
        return export.scene_of_methods(both)
    answers = [method.recommend(start, who, limits=limits) for who in profiles_of(case)]
    return export.scene(answers, large=case.large)


def _why_replayed(case: Case, run: str | None) -> str:
    if run_of(case, run) == case.run:
        return "These results were worked out just now, and may differ from those of the note."
    deleted = "" if _has_run(case, case.run) else ", which has been deleted"
    return f"These results are another run's. The note is about the run {case.run}{deleted}."
