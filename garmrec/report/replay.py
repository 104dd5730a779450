"""A saved case as a slide: what it showed, or its question asked again and marked as a replay."""

from typing import Any

from markupsafe import Markup

from garmrec.errors import GarmrecError
from garmrec.recommender import shared
from garmrec.recommender.answer import Limits
from garmrec.report import export, snapshots
from garmrec.report.export import Scene
from garmrec.settings import FHN_ALONE
from garmrec.store import catalogs, runs
from garmrec.store.cases import Case
from garmrec.store.profiles import Profile


def slide(case: Case, run: str | None = None) -> Markup:
    """The case as it is presented and exported. With a run of its catalog, a replay on that."""
    replay = ""
    try:
        if case.shown and not _has_run(case, run):
            scene = snapshots.scene(case.shown)
        else:
            scene, replay = _replayed(case, run), _why_replayed(case, run)
    except GarmrecError as error:
        scene = Scene(Markup(), Markup(), str(error))
    return export.framed(scene, title=case.title, note=case.note, tags=case.tags, replay=replay)


def run_of(case: Case, wanted: str | None = None) -> str | None:
    """The wanted run, or the case's own, or if that was deleted None, for the active one."""
    return next((run for run in (wanted, case.run) if _has_run(case, run)), None)


def profiles_of(case: Case) -> list[str | Profile | None]:
    """One profile, or two of a comparison. A built one is as it was when the case was saved."""

    def as_saved(key: str, built: dict[str, Any] | None) -> str | Profile | None:
        return Profile(key, case.catalog, **built) if built else key or None

    second = [] if case.beside is None else [as_saved(case.beside, case.built_beside)]
    return [as_saved(case.profile, case.built_profile), *second]


def _has_run(case: Case, run_id: str | None) -> bool:
    try:
        run = runs.get(run_id or "")
    except GarmrecError:
        return False
    return run.catalog == case.catalog and run.has_model


def _replayed(case: Case, run: str | None) -> Scene:
    recommender = shared.recommender(catalogs.name_of(case.catalog), run_of(case, run))
    recommender = recommender.ranked_by(FHN_ALONE if case.fhn_alone else {})
    if case.photo:
        start = recommender.photo(case.photo_bytes, case.slot, crop=case.crop, clean=case.clean)
    else:
        start = recommender.item(case.item, case.slot)
    profiles, limits = profiles_of(case), Limits(**case.limits)
    answers = [recommender.recommend(start, profile, limits=limits) for profile in profiles]
    return export.scene(recommender, answers, profiles)


def _why_replayed(case: Case, run: str | None) -> str:
    if run_of(case, run) == case.run:
        return "These results were worked out just now, and may differ from those of the note."
    deleted = "" if _has_run(case, case.run) else ", which has been deleted"
    return f"These results are another run's. The note is about the run {case.run}{deleted}."
