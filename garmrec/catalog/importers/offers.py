"""Read a row's price, link, stock and audience, as shops and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urljoin

lazy from price_parser import Price

from garmrec.catalog.draft import Offer, Report
from garmrec.catalog.importers import garment_words
from garmrec.catalog.importers.tables import Row, keyword
from garmrec.catalog.links import is_web_address
from garmrec.errors import GarmrecError

#: What can be ordered counts as in stock.
_STOCK = {
    **dict.fromkeys(("in", "instock", "yes", "y", "true", "available", "ja", "oui", "sí"), "in"),
    **dict.fromkeys(("preorder", "backorder", "onbackorder", "availablefororder"), "in"),
    **dict.fromkeys(("limitedavailability", "lowstock", "auflager", "enstock", "wahr"), "in"),
    **dict.fromkeys(("out", "outofstock", "no", "n", "false", "unavailable", "soldout"), "out"),
    **dict.fromkeys(("notavailable", "discontinued", "nein", "non", "ausverkauft"), "out"),
    **dict.fromkeys(("agotado", "épuisé", "falsch"), "out"),
}
_NO_VALUE = ("", "-", "–", "n/a", "#n/a", "na", "null", "none", "nan")
_NUMBER = re.compile(r"[.,]?\d(?:[\d.,'’ ]*\d)?")
#: In 1.299 the mark may set off thousands or decimals.
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_DECIMALS = re.compile(r"([.,])(?:\d{1,2}|\d{4,})$")
_THREE_DECIMALS = ("BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND")
_PRICES = ("price", "sale_price")


def stock_of(cell: str) -> str:
    """`in` or `out` for a quantity or one of the usual words, and otherwise nothing."""
    word = keyword(cell)
    if re.fullmatch(r"[-+−(]?[\d.,' ]*\d[-+)]?", word):
        is_negative = re.search("[-−(]", word)
        return "in" if re.search("[1-9]", word) and not is_negative else "out"
    return _STOCK.get(re.sub(r"[\s_-]", "", word), "")


class OfferReader:
    """Reads the cells price, sale_price, currency, link, stock, audience and age.

    A value that cannot be read is reported and counts as unknown. Its row is kept.
    """

    def __init__(self, rows: Sequence[Row], report: Report, *, site: str = "") -> None:
        self._report, self._site = report, site
        numbers = (n for _, row in rows for name in _PRICES for n in _numbers(row.get(name, "")))
        marks = {found[1] for number in numbers if (found := _DECIMALS.search(number))}
        #: The table's decimal mark, if its prices agree on one.
        self._decimal_mark = marks.pop() if len(marks) == 1 else None

    def read(self, where: str, row: dict[str, str]) -> Offer:
        """The offer of one row."""
        stated = row.get("currency", "")
        price, currency = self._price(where, row.get("price", ""), stated)
        sale_price, sale_currency = self._price(where, row.get("sale_price", ""), stated)
        if sale_price and (price is None or sale_price < price):
            price, currency = sale_price, sale_currency or currency
        link, stock = self._link(where, row.get("link", "")), stock_of(row.get("stock", ""))
        if not stock and keyword(row.get("stock", "")) not in _NO_VALUE:
            self._report.skip("stock values that are not understood", f"{where}: {row['stock']}")
        audience = garment_words.audience_of(f"{row.get('audience', '')}, {row.get('age', '')}")
        if not audience and keyword(row.get("audience", "")) not in _NO_VALUE:
            cause = "audiences that are not women, men, kids or unisex"
            self._report.skip(cause, f"{where}: {row['audience']}")
        return Offer(price, currency, link, stock, audience)

    def _price(self, where: str, cell: str, stated_currency: str) -> tuple[float | None, str]:
        if cell.casefold() in _NO_VALUE:
            return None, ""
        if re.fullmatch(r"\d(\.\d+)?[eE][-+]?0?\d", cell):  # as a spreadsheet may write 1299
            cell = f"{float(cell):.4f}"
        numbers = _numbers(cell)
        if len(numbers) != 1 or len(cell) > 40 or re.match(r"\D*[-−(]\D?\d", cell):
            self._report.skip("prices that are not one amount", f"{where}: {cell[:40]}")
            return None, ""
        code = re.search(r"(?<![A-Za-z])[A-Z]{3}(?![A-Za-z])", cell)
        named = code[0] if code else Price.fromstring(cell).currency
        stated = keyword(stated_currency)
        currency = stated.upper() if len(stated) == 3 else stated_currency or named or ""
        mark = self._mark_in(where, numbers[0], currency)
        amount = Price.fromstring(re.sub("['’ ]", "", numbers[0]), decimal_separator=mark).amount
        if amount is None:
            self._report.skip("prices that are not one amount", f"{where}: {cell}")
        # Shops write 0 where no price has been set.
        return (float(amount), currency) if amount else (None, "")

    def _mark_in(self, where: str, number: str, currency: str) -> str | None:
        """The decimal mark of a number that does not show it by itself."""
        ambiguous = _AMBIGUOUS.fullmatch(number)
        if not ambiguous:
            return number[1] if number.startswith(("0.", "0,")) else None
        if self._decimal_mark:
            return self._decimal_mark
        if currency and currency not in _THREE_DECIMALS:
            return "," if ambiguous[1] == "." else "."
        whole = re.sub(r"\D", "", number)
        raise GarmrecError(
            f"{where}: the price {number} may be {whole} or have three decimals. Write prices "
            f"without a mark between thousands, or with two or four decimals."
        )

    def _link(self, where: str, cell: str) -> str:
        link = cell.replace(" ", "%20")
        if link.casefold().startswith("www."):
            link = f"https://{link}"
        elif link and self._site:
            with suppress(ValueError):
                link = urljoin(f"{self._site.rstrip('/')}/", link)
        if link and not is_web_address(link):
            self._report.skip("links that are not http or https", f"{where}: {cell[:80]}")
            return ""
        return link


def _numbers(cell: str) -> list[str]:
    # The full stop of "Rs.499" belongs to the currency.
    return _NUMBER.findall(re.sub(r"(?<=[^\W\d])\.", " ", unicodedata.normalize("NFKC", cell)))
