"""What a shop's format declares, and the steps that several formats share."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date

import pandas as pd

from garmrec.catalog.draft import Report
from garmrec.catalog.importers.products import roles
from garmrec.catalog.importers.tables import Row

#: Columns that are worked out from several of a shop's own. They can be chosen like any other.
PRODUCT = "(product)"
PRODUCT_PHOTO = "(product's photo)"
ORDERABLE = "(in stock)"
SALE_PRICE = "(sale price today)"
AUDIENCE = "(audience)"
#: The product's page, as a path on the shop's site.
PAGE = "(page)"
COLOUR, SIZE = "(option: colour)", "(option: size)"

PARENT_ROWS = "rows of a product as a whole, whose variants are read instead"
UNPUBLISHED_ROWS = "rows of products that are drafts, archived or disabled"


@dataclass(frozen=True)
class Shop:
    """A format of tables of products."""

    #: What `--format` calls it.
    name: str
    #: A table is in this format if it has all the headers of one of these sets.
    marks: tuple[tuple[str, ...], ...]
    #: Gives a row for each thing that is sold, which is complete in itself: with its product's
    #: cells and the columns that are worked out. It reports every row that it leaves out.
    unfold: Callable[[list[Row], Report], list[Row]]
    #: Its headers for each role, the best first. Other roles go by their usual headers.
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def wrote(self, keys: Collection[str]) -> bool:
        """Whether a table with these headers' keys is in this format."""
        return any(all(roles.key(header) in keys for header in mark) for mark in self.marks)

    def header_of(self, key: str) -> str:
        """What to call a column that was worked out."""
        declared = (header for headers in self.columns.values() for header in headers)
        return next((header for header in declared if roles.key(header) == key), key)


class Cells:
    """A row's cells by their headers as the shop spells them. A missing column is empty."""

    def __init__(self, row: Row) -> None:
        self.where, self.by_key = row[0], row[1]

    def __getitem__(self, headers: str | tuple[str, ...]) -> str:
        """The cell of one header, or the first of several that is not empty."""
        wanted = (headers,) if isinstance(headers, str) else headers
        return next(filter(None, (self.by_key.get(roles.key(one)) for one in wanted)), "")

    def __setitem__(self, header: str, value: str) -> None:
        self.by_key[roles.key(header)] = value

    def has(self, headers: tuple[str, ...]) -> bool:
        """Whether the table has a column under one of these headers."""
        return any(roles.key(header) in self.by_key for header in headers)

    @property
    def row(self) -> Row:
        return self.where, self.by_key

    def inherit(self, parent: Cells, *, but: Collection[str] = ()) -> None:
        """Fill the empty cells from the product's row, except those under some headers."""
        own = {roles.key(header) for header in but}
        for column, value in parent.by_key.items():
            if column not in own and not self.by_key.get(column):
                self.by_key[column] = value

    def set_option(self, name: str, value: str) -> None:
        """Give a variant's option, such as Farbe or Material, a column of its own."""
        if name and value:
            header = {"colour": COLOUR, "size": SIZE}.get(roles.usual_role(name) or "")
            self[header or f"(option: {name})"] = value


def on_sale(price: str, start: str, end: str) -> str:
    """The sale price if today lies between its dates. A date that cannot be read rules it out."""
    if not (price and (start or end)):
        return price
    with suppress(ValueError):
        first = pd.Timestamp(start).date() if start else date.min
        last = pd.Timestamp(end).date() if end else date.max
        if first <= date.today() <= last:
            return price
    return ""
