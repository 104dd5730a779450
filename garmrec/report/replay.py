"""Cases for a review: making them of held-out cases, and showing one as a slide.

A slide has what the case showed, or its question asked again and marked as a replay.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd
from markupsafe import Markup

from garmrec import workspace
from garmrec.arrays import ABSENT
from garmrec.errors import GarmrecError
from garmrec.evaluation import mistakes
from garmrec.progress import Progress, silent
from garmrec.query import HELD_OUT, Piece, Query
from garmrec.recommender import opening
from garmrec.recommender.method import Answer, Method
from garmrec.report import board, export, html, pictures, snapshots
from garmrec.report.export import Scene
from garmrec.workspace import cases, catalogs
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


#: The most cases that are saved in one go.
MOST = 30


def case_answers(methods: Sequence[Method], line: pd.Series) -> list[Answer]:
    """Each method's answer for one line of a table of cases."""
    catalog = methods[0].catalog
    user = "" if line["user"] == ABSENT else catalog.users["id"].iat[line["user"]]
    return [method.answer(held_out_query(catalog.ids[line["top"]], user)) for method in methods]


def held_out_query(top: str, user: str) -> Query:
    """What evaluation asks about a held-out top."""
    return replace(HELD_OUT, given=(Piece("top", top),), profile=user)


def case_of(answered: list[Answer], sought: str = "") -> Case:
    """A case that shows these answers, under the card what was `sought`, and can ask again."""
    first, *others = answered
    catalog = first.method.catalog
    scene = export.scene_of_methods(answered) if others else export.scene(answered)
    return Case(
        catalog=catalog.manifest.uid,
        run=first.method.run_id,
        against=others[0].method.run_id if others else "",
        title=catalog.caption(first.start.row)[: cases.LIMITS["title"]],
        query=first.query,
        shown=snapshots.take(scene._replace(card=scene.card + sought)),
    )


@dataclass
class Batch:
    """Some held-out cases. Its id makes saving it twice the same as saving it once."""

    methods: list[Method]
    #: Each method's lines of the same cases, and what counts as a hit.
    tables: list[pd.DataFrame]
    measure: str
    tags: list[str]
    id: str = field(default_factory=workspace.new_id)

    @property
    def questions(self) -> pd.DataFrame:
        """Pairs with one top and user have one board."""
        return self.tables[0].drop_duplicates(["top", "user"])

    def save(
        self, count: int, list_name: str, tags: list[str], progress: Progress = silent
    ) -> None:
        """Save the first of them, in their order."""
        chosen = self.questions.head(min(count, MOST))
        for number, (index, line) in enumerate(chosen.iterrows(), 1):
            made = case_of(case_answers(self.methods, line), self._sought(index))
            cases.save(replace(made, id=f"{self.id}-{number}", list_name=list_name, tags=tags))
            progress("Saving cases", number, len(chosen))

    def _sought(self, index: Hashable) -> Markup:
        """The piece that a case looks for, and what became of it under each method."""
        found = [mistakes.sought(table.loc[index], self.measure) for table in self.tables]
        catalog, names = self.methods[0].catalog, board.short_names(self.methods)
        fates = [
            (name, pictures.item(catalog, row), stage)
            for name, (_, row, stage) in zip(names, found, strict=True)
        ]
        return html.render("sought", fates=fates)
