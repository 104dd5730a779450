"""Ask a saved case's question again, of its own run or another."""

from markupsafe import Markup

from garmrec.errors import GarmrecError
from garmrec.recommender import shared
from garmrec.recommender.answer import Limits
from garmrec.report import export
from garmrec.store import catalogs, runs
from garmrec.store.cases import Case
from garmrec.store.profiles import Profile


def run_of(case: Case, wanted: str | None = None) -> str | None:
    """The wanted run, or the case's own, or if that was deleted None, for the active one."""
    own = {
        run.id
        for run in runs.listed(catalogs.manifest(catalogs.name_of(case.catalog)))
        if run.has_model
    }
    return next((run for run in (wanted, case.run) if run in own), None)


def profile_of(case: Case) -> str | Profile | None:
    """A built profile is replayed as it was when the case was saved."""
    return (
        Profile(case.profile, case.catalog, **case.built_profile)
        if case.built_profile
        else case.profile or None
    )


def slide(case: Case, run: str | None = None) -> Markup:
    """The case as it is presented and exported."""
    try:
        recommender = shared.recommender(catalogs.name_of(case.catalog), run_of(case, run))
        if case.photo:
            start = recommender.photo(case.photo_bytes, case.slot, crop=case.crop, clean=case.clean)
        else:
            start = recommender.item(case.item, case.slot)
        answer = recommender.recommend(start, profile_of(case), limits=Limits(**case.limits))
    except GarmrecError as error:
        return export.unavailable(case.title, case.note, str(error))
    return export.slide(
        recommender, answer, profile_of(case), title=case.title, note=case.note, tags=case.tags
    )
