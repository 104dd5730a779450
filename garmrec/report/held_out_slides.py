"""Held-out cases as boards, under one method or two, and as cases for a review."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from garmrec import workspace
from garmrec.arrays import ABSENT
from garmrec.progress import Progress, silent
from garmrec.query import HELD_OUT, Piece, Query
from garmrec.recommender.method import Answer, Method
from garmrec.report import export, snapshots
from garmrec.workspace import cases
from garmrec.workspace.cases import Case

#: The most cases that are saved in one go.
MOST = 30


def answers(methods: Sequence[Method], line: pd.Series) -> list[Answer]:
    """Each method's answer for one line of a table of cases."""
    catalog = methods[0].catalog
    user = "" if line["user"] == ABSENT else catalog.users["id"].iat[line["user"]]
    return [method.answer(question(catalog.ids[line["top"]], user)) for method in methods]


def question(top: str, user: str) -> Query:
    """What evaluation asks about a held-out top."""
    return replace(HELD_OUT, given=(Piece("top", top),), profile=user)


def case(answered: list[Answer]) -> Case:
    """A case that shows these answers, and can ask their question again."""
    first, *others = answered
    catalog = first.method.catalog
    return Case(
        catalog=catalog.manifest.uid,
        run=first.method.run_id,
        against=others[0].method.run_id if others else "",
        title=catalog.caption(first.start.row)[: cases.LIMITS["title"]],
        query=first.query,
        shown=snapshots.take(
            export.scene_of_methods(answered) if others else export.scene(answered)
        ),
    )


@dataclass
class Batch:
    """Lines of a table of cases. Its id makes saving it twice the same as saving it once."""

    methods: list[Method]
    table: pd.DataFrame
    tags: list[str]
    id: str = field(default_factory=workspace.new_id)

    @property
    def questions(self) -> pd.DataFrame:
        """Pairs with one top and user have one board."""
        return self.table.drop_duplicates(["top", "user"])

    def save(
        self, count: int, list_name: str, tags: list[str], progress: Progress = silent
    ) -> None:
        """Save the first of them, in their order."""
        chosen = self.questions.head(min(count, MOST))
        for number, (_, line) in enumerate(chosen.iterrows(), 1):
            made = case(answers(self.methods, line))
            cases.save(replace(made, id=f"{self.id}-{number}", list_name=list_name, tags=tags))
            progress("Saving cases", number, len(chosen))
