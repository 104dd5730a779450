"""What an item or an outfit costs."""

from collections.abc import Iterable
from typing import NamedTuple

from garmrec.catalog.catalog import Catalog

_SIGNS_IN_FRONT = ("$", "£", "€", "¥", "₹", "₩")
_WITHOUT_CENTS = ("JPY", "KRW", "¥", "円", "₩")


class Price(NamedTuple):
    """An amount. Many exports name no currency, which is then empty."""

    amount: float
    currency: str

    def __str__(self) -> str:
        whole = self.currency in _WITHOUT_CENTS and self.amount.is_integer()
        number = f"{self.amount:,.{0 if whole else 2}f}"
        if self.currency in _SIGNS_IN_FRONT:
            return f"{self.currency}{number}"
        return f"{number} {self.currency}".strip()


def total(catalog: Catalog, rows: Iterable[int]) -> Price | None:
    """The price of these items together. A user's own photo, which has no row, costs nothing.

    None if an item has no price, or if they name different currencies.
    """
    offers = [catalog.offer(row) for row in rows if row >= 0]
    amounts = [offer.price for offer in offers if offer.price is not None]
    currencies = {offer.currency for offer in offers} - {""}
    if not amounts or len(amounts) < len(offers) or len(currencies) > 1:
        return None
    return Price(round(sum(amounts), 3), next(iter(currencies), ""))
