"""What one voter sees of a vote, and what their answers mean.

A keyed hash of the voter and the pair gives the pair's place in that voter's order, its sides, and
the token by which the browser names it. So a reload shows the same thing, nothing is stored until
there is an answer, and nobody without the vote's key can tell the sides.
"""

import hmac
import time
from typing import NamedTuple

from garmrec.errors import GarmrecError
from garmrec.workspace import votes
from garmrec.workspace.votes import Ballot, Choice, Side, Vote

ANSWERS = ("left", "right", "both good", "both bad")


class UnknownPairError(GarmrecError):
    """A token that was not given to this voter."""


class Blinded(NamedTuple):
    """A pair as a voter gets it: pictures, and nothing else."""

    token: str
    top: bytes
    left: list[bytes]
    right: list[bytes]


class _Place(NamedTuple):
    pair: int
    first_side: Side


class Voter:
    """One browser in one vote.

    Attributes:
        id: What the ballots are stored under. It differs from vote to vote.
    """

    def __init__(self, vote: Vote, browser: str) -> None:
        self.vote = vote
        self.id = self._hash(f"voter {browser}")[:8].hex()
        self._places: dict[str, _Place] = {}
        for pair in range(len(vote.pairs)):
            digest = self._hash(f"pair {pair} {self.id}")
            self._places[digest[:8].hex()] = _Place(pair, "left" if digest[-1] % 2 else "right")

    def waiting(self) -> list[str]:
        """The tokens of the pairs that are not answered yet, in this voter's order."""
        answered = votes.answered(self.vote, self.id)
        return sorted(token for token, own in self._places.items() if own.pair not in answered)

    def blinded(self, token: str) -> Blinded:
        """The pictures of a pair, on the sides that this voter sees them on."""
        place = self._place(token)
        top, first, second = self.vote.pairs[place.pair]
        left, right = (first, second) if place.first_side == "left" else (second, first)
        pictures = votes.pictures(self.vote, [top, *left, *right])
        return Blinded(
            token,
            pictures[top],
            [pictures[item] for item in left],
            [pictures[item] for item in right],
        )

    def answer(self, token: str, answer: str) -> bool:
        """Cast a ballot with one of `ANSWERS`. It is False if another answer came first."""
        place = self._place(token)
        ballot = Ballot(
            self.id, place.pair, _choice(answer, place.first_side), place.first_side, time.time()
        )
        return votes.cast(self.vote, ballot)

    def _place(self, token: str) -> _Place:
        if token not in self._places:
            raise UnknownPairError("That pair was not shown to this browser.")
        return self._places[token]

    def _hash(self, text: str) -> bytes:
        return hmac.digest(self.vote.key.encode(), text.encode(errors="replace"), "sha256")


def _choice(answer: str, first_side: Side) -> Choice:
    if answer not in ANSWERS:
        raise GarmrecError(f"An answer is one of: {', '.join(ANSWERS)}.")
    if answer == "both good":
        return "both good"
    if answer == "both bad":
        return "both bad"
    return "first" if answer == first_side else "second"
