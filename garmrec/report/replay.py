"""A saved case as a slide: what it showed, or its question asked again and marked as a replay."""

from markupsafe import Markup

from garmrec.errors import GarmrecError
from garmrec.recommender import opening
from garmrec.report import board, export, snapshots
from garmrec.report.export import Scene
from garmrec.workspace import catalogs
from garmrec.workspace.cases import Case


def slide(case: Case, run: str | None = None) -> Markup:
    """The case as it is presented and exported. With a run of its catalog, a replay on that."""
    replay = ""
    try:
        if case.shown and (case.query is None or not _has_run(case, run)):
            scene = snapshots.scene(case.shown)
        else:
            scene, replay = _replayed(case, run), _why_replayed(case, run)
    except GarmrecError as error:
        scene = Scene(Markup(), Markup(), str(error))
    return export.framed(scene, title=case.title, note=case.note, tags=case.tags, replay=replay)


def run_of(case: Case, wanted: str | None = None) -> str | None:
    """The wanted run, or the case's own, or if that was deleted None, for the one on show."""
    return next((run for run in (wanted, case.run) if _has_run(case, run)), None)


def _has_run(case: Case, run_id: str | None) -> bool:
    try:
        return bool(run_id and opening.checked_id(catalogs.by_uid(case.catalog), run_id))
    except GarmrecError:
        return False


def _replayed(case: Case, run: str | None) -> Scene:
    if case.query is None:
        raise GarmrecError("What this case showed is damaged.")
    catalog = catalogs.name_of(case.catalog)
    methods = [
        opening.method(catalog, own) for own in (run_of(case, run), *filter(None, [case.against]))
    ]
    if case.against:
        return export.scene_of_methods(
            [own.answer(own.within_reach(case.query)) for own in methods]
        )
    answers = board.ask(methods[0], case.query, case.beside)
    return export.scene(answers, large=case.large)


def _why_replayed(case: Case, run: str | None) -> str:
    if run_of(case, run) == case.run:
        return "These results were worked out just now, and may differ from those of the note."
    deleted = "" if _has_run(case, case.run) else ", which has been deleted"
    return f"These results are another run's. The note is about the run {case.run}{deleted}."
