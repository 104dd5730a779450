"""What a vote's ballots say."""

import math
from collections import Counter, defaultdict
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from garmrec.evaluation.votes import win_rate
from garmrec.evaluation.votes.win_rate import WinRate
from garmrec.slots import COMPLETING
from garmrec.workspace import votes
from garmrec.workspace.votes import Ballot, Choice, Contender, Vote

_POINTS: dict[Choice, float] = {"first": 1.0, "second": 0.0, "both good": 0.5, "both bad": 0.5}


class Disliked(NamedTuple):
    """An outfit that somebody called bad."""

    contender: Contender
    #: The top and the other pieces, as places in `Vote.items`.
    items: list[int]
    #: How many voters said "both bad" of its pair.
    called_bad: int
    #: How many chose the other outfit.
    passed_over: int
    seen_by: int


class Tally:
    """A vote's ballots as they are now.

    Attributes:
        counts: How often each choice was made.
        rate: The first contender's win rate, or None before the first ballot.
    """

    def __init__(self, vote: Vote) -> None:
        self.vote, self.is_open, self.ballots = vote, votes.is_open(vote), votes.ballots(vote)
        self.counts = Counter(ballot.choice for ballot in self.ballots)
        in_order_of_arrival = dict.fromkeys(ballot.voter for ballot in self.ballots)
        self._voters = {voter: number for number, voter in enumerate(in_order_of_arrival, 1)}
        self.rate: WinRate | None = None
        if self.ballots:
            self.rate = WinRate(
                np.array([_POINTS[ballot.choice] for ballot in self.ballots]),
                np.array([self._voters[ballot.voter] for ballot in self.ballots]),
                np.array([ballot.pair for ballot in self.ballots]),
            )

    @property
    def turnout(self) -> str:
        """How many have voted, which gives nothing away."""
        return f"{_counted(len(self.ballots), 'vote')} from {_counted(len(self._voters), 'voter')}"

    @property
    def verdict(self) -> str:
        """The result in one sentence."""
        if self.rate is None:
            return "Nobody has voted yet." if self.is_open else "Nobody voted."
        if self.rate.interval is None:
            return "There are too few votes to tell."
        if not self.rate.interval.is_decisive:
            return "It is too close to tell with this many votes."
        winner, loser = self.vote.first, self.vote.second
        if self.rate.value < win_rate.EVEN:
            winner, loser = loser, winner
        return f"Voters prefer “{winner.name}” to “{loser.name}”."

    @property
    def still_needed(self) -> str:
        """What a verdict would take, in one sentence. It is empty once there is one."""
        if self.rate is None or self.rate.interval is None:
            return self._needed_at_least()
        if self.rate.interval.is_decisive:
            return ""
        needed = self.rate.voters_needed(votes.MAX_VOTERS)
        if needed is None:
            return (
                f"If the split stays as it is, even {votes.MAX_VOTERS} voters would give no "
                "verdict on these tops."
            )
        more_voters = needed - self.rate.voters
        more_votes = 10 * math.ceil(more_voters * self.rate.ballots / self.rate.voters / 10)
        return (
            f"If the split stays as it is, a verdict needs about {more_votes:,} more votes, from "
            f"{_counted(more_voters, 'new voter')}."
        )

    def disliked(self, most: int) -> list[Disliked]:
        """The outfits that most voters called bad and, among equals, most passed over."""
        by_pair: dict[int, Counter[Choice]] = defaultdict(Counter)
        for ballot in self.ballots:
            by_pair[ballot.pair][ballot.choice] += 1
        found = []
        for number, said in sorted(by_pair.items()):
            if not said["both bad"]:
                continue
            top, first, second = self.vote.pairs[number]
            for contender, pieces, passed_over in (
                (self.vote.first, first, said["second"]),
                (self.vote.second, second, said["first"]),
            ):
                items = [top, *pieces]
                found.append(
                    Disliked(contender, items, said["both bad"], passed_over, said.total())
                )
        found.sort(key=lambda own: (-own.called_bad, -own.passed_over, own.seen_by))
        return found[:most]

    def table(self) -> pd.DataFrame:
        """A row for each ballot. Voters are numbered in the order of their first."""
        columns = ["voter", "time", "pair", "top", "choice", "first_side"]
        for place in ("first", "second"):
            columns += [place, *(f"{place}_{slot}" for slot in COMPLETING)]
        rows = [self._row(ballot) for ballot in self.ballots]
        return pd.DataFrame(rows, columns=[*columns, "drawn"])

    def _row(self, ballot: Ballot) -> dict[str, object]:
        vote, pair = self.vote, self.vote.pairs[ballot.pair]
        row: dict[str, object] = {
            "voter": self._voters[ballot.voter],
            "time": datetime.fromtimestamp(ballot.time, UTC).isoformat(timespec="seconds"),
            "pair": ballot.pair + 1,
            "top": vote.items[pair.top].id,
            "choice": ballot.choice,
            "first_side": ballot.first_side,
            "first": vote.first.name,
            "second": vote.second.name,
            "drawn": vote.drawn,
        }
        for place, pieces in (("first", pair.first), ("second", pair.second)):
            row |= {f"{place}_{vote.items[item].slot}": vote.items[item].id for item in pieces}
        return row

    def _needed_at_least(self) -> str:
        if len(self.vote.pairs) < win_rate.LEAST_PAIRS:
            return (
                f"A verdict needs at least {win_rate.LEAST_PAIRS} pairs, and this vote has "
                f"{len(self.vote.pairs)}."
            )
        more_voters = win_rate.LEAST_VOTERS - len(self._voters)
        more_pairs = win_rate.LEAST_PAIRS - (self.rate.pairs if self.rate else 0)
        more_votes = max(win_rate.LEAST_BALLOTS - len(self.ballots), more_voters, more_pairs)
        whose = f", from at least {_counted(more_voters, 'new voter')}" if more_voters > 0 else ""
        return f"A verdict needs at least {_counted(more_votes, 'more vote')}{whose}."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
