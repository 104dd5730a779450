"""Blind votes: what is voted on, with its own copy of the pictures, and the ballots.

A vote needs neither its contenders nor its catalog's tables once it has started. Its document
is written once. What changes is in a database, which lets many voters write at the same time.
"""

import secrets
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from garmrec import workspace
from garmrec.errors import GarmrecError
from garmrec.workspace import atomic, catalogs, formats

MAX_PAIRS = 200
MAX_VOTERS = 200
#: What a ballot says: which contender's outfit is better, or that neither is.
Choice = Literal["first", "second", "both good", "both bad"]
Side = Literal["left", "right"]

_DOCUMENT, _DATABASE = "vote.json", "vote.db"
_TABLES = """
CREATE TABLE pictures (item INTEGER PRIMARY KEY, picture BLOB NOT NULL);
CREATE TABLE state (is_open INTEGER NOT NULL);
INSERT INTO state VALUES (1);
CREATE TABLE ballots (
    voter TEXT NOT NULL, pair INTEGER NOT NULL, choice TEXT NOT NULL,
    first_side TEXT NOT NULL, time REAL NOT NULL, PRIMARY KEY (voter, pair)
);
"""
#: SQLite makes a waiting writer sleep and try again. The server's threads queue here instead.
_turn = threading.RLock()


class GoneError(GarmrecError):
    """A vote that has been deleted, or whose catalog has."""

    def __init__(self) -> None:
        super().__init__("There is no such vote. It may have been deleted.")


class NotTakenError(GarmrecError):
    """A ballot for a vote that is closed or full."""


class Contender(NamedTuple):
    id: str
    name: str


class Item(NamedTuple):
    """A garment as the catalog had it when the vote started."""

    slot: str
    id: str
    caption: str


class Pair(NamedTuple):
    """A top, and the pieces that each contender puts with it, as places in `Vote.items`."""

    top: int
    first: list[int]
    second: list[int]


class Ballot(NamedTuple):
    """One voter's answer for one pair."""

    voter: str
    #: A place in `Vote.pairs`.
    pair: int
    choice: Choice
    #: Where this voter saw the first contender's outfit.
    first_side: Side
    time: float


@dataclass(frozen=True)
class Vote:
    #: The catalog's uid.
    catalog: str
    first: Contender
    second: Contender
    items: list[Item]
    pairs: list[Pair]
    drawn: bool
    #: Sentences on what was left out or evened up, to be shown with the result.
    notes: list[str]
    #: Whether a contender repeats a piece so often that voters may tell its outfits.
    recognisable: bool = False
    started: float = field(default_factory=time.time)
    #: Decides each voter's order and sides. It never leaves the server.
    key: str = field(default_factory=lambda: secrets.token_hex(16))
    id: str = field(default_factory=workspace.new_id)

    @property
    def folder(self) -> Path:
        return _catalog_folder(self.catalog) / self.id


def create(vote: Vote, pictures: Sequence[bytes]) -> Vote:
    """Store an open vote, with a picture for each of its items."""
    with atomic.scratch() as scratch:
        draft = scratch / vote.id
        formats.write(draft / _DOCUMENT, asdict(vote))
        with closing(sqlite3.connect(draft / _DATABASE)) as database, database:
            database.executescript(_TABLES)
            database.executemany("INSERT INTO pictures VALUES (?, ?)", enumerate(pictures))
        with atomic.lock("catalogs"):
            catalogs.name_of(vote.catalog)  # it may have been deleted meanwhile
            require_none_open(vote.catalog)
            draft.rename(workspace.folder("votes", vote.catalog) / vote.id)
    return vote


def ids(catalog_uid: str) -> list[str]:
    """The ids of a catalog's votes, damaged ones included, the newest first."""
    return sorted((path.name for path in _catalog_folder(catalog_uid).glob("[0-9]*")), reverse=True)


def get(catalog_uid: str, vote_id: str) -> Vote:
    """One vote of a catalog."""
    if vote_id not in ids(catalog_uid):
        raise GoneError
    path = _catalog_folder(catalog_uid) / vote_id / _DOCUMENT
    try:
        content = formats.read(path)
        content |= {name: Contender(*content[name]) for name in ("first", "second")}
        content["items"] = [Item(*item) for item in content["items"]]
        content["pairs"] = [Pair(*pair) for pair in content["pairs"]]
        return Vote(**content)
    except (FileNotFoundError, KeyError, TypeError) as error:
        raise _damaged_or_gone(path) from error


def find(vote_id: str) -> Vote:
    """The vote with this id, in any catalog that has not been deleted."""
    for folder in (workspace.home() / "votes").glob("*"):
        if vote_id in ids(folder.name):
            try:
                catalogs.name_of(folder.name)
            except GarmrecError as error:
                raise GoneError from error
            return get(folder.name, vote_id)
    raise GoneError


def open_one(catalog_uid: str) -> Vote | None:
    """The catalog's open vote. A damaged one counts as closed."""
    for vote_id in ids(catalog_uid):
        with suppress(GarmrecError):
            if is_open(vote := get(catalog_uid, vote_id)):
                return vote
    return None


def require_none_open(catalog_uid: str) -> None:
    """A catalog has one open vote at a time, so that a guest knows which to join."""
    if open_one(catalog_uid):
        raise GarmrecError("A vote on this catalog is open already. Close it first.")


def is_open(vote: Vote) -> bool:
    with _database(vote) as database:
        return _is_open(database)


def close(vote: Vote) -> None:
    """Take no more ballots."""
    with _database(vote) as database:
        database.execute("UPDATE state SET is_open = 0")


def reopen(vote: Vote) -> None:
    """Take ballots again."""
    with atomic.lock("catalogs"):
        if not is_open(vote):
            require_none_open(vote.catalog)
            with _database(vote) as database:
                database.execute("UPDATE state SET is_open = 1")


def delete(catalog_uid: str, vote_id: str) -> None:
    """Remove a vote with its ballots, even a damaged one."""
    with atomic.lock("catalogs"), _turn:
        if vote_id in ids(catalog_uid):
            atomic.remove_folder(_catalog_folder(catalog_uid) / vote_id)


def delete_all(catalog_uid: str) -> None:
    """Remove a catalog's votes."""
    with atomic.lock("catalogs"), _turn:
        if _catalog_folder(catalog_uid).exists():
            atomic.remove_folder(_catalog_folder(catalog_uid))


def pictures(vote: Vote, items: Iterable[int]) -> dict[int, bytes]:
    """The pictures of some of the vote's items."""
    query = "SELECT picture FROM pictures WHERE item = ?"
    with _database(vote) as database:
        return {item: database.execute(query, (item,)).fetchone()[0] for item in set(items)}


def cast(vote: Vote, ballot: Ballot) -> bool:
    """Store a ballot, which may be sent again. False if another answer came first, and stands."""
    query = "SELECT choice FROM ballots WHERE voter = ? AND pair = ?"
    with _database(vote) as database:
        database.execute("BEGIN IMMEDIATE")
        _require_taken(database, ballot.voter)
        database.execute("INSERT OR IGNORE INTO ballots VALUES (?, ?, ?, ?, ?)", ballot)
        (standing,) = database.execute(query, (ballot.voter, ballot.pair)).fetchone()
        return bool(standing == ballot.choice)


def answered(vote: Vote, voter: str) -> set[int]:
    """The pairs that a voter has answered. One who cannot vote on is refused."""
    with _database(vote) as database:
        _require_taken(database, voter)
        rows = database.execute("SELECT pair FROM ballots WHERE voter = ?", (voter,))
        return {pair for (pair,) in rows}


def ballots(vote: Vote) -> list[Ballot]:
    """Every ballot, in the order of casting."""
    with _database(vote) as database:
        return [Ballot(*row) for row in database.execute("SELECT * FROM ballots ORDER BY rowid")]


def _is_open(database: sqlite3.Connection) -> bool:
    return bool(database.execute("SELECT is_open FROM state").fetchone()[0])


def _require_taken(database: sqlite3.Connection, voter: str) -> None:
    if not _is_open(database):
        raise NotTakenError("This vote is closed.")
    if database.execute("SELECT 1 FROM ballots WHERE voter = ?", (voter,)).fetchone():
        return
    (voters,) = database.execute("SELECT COUNT(DISTINCT voter) FROM ballots").fetchone()
    if voters >= MAX_VOTERS:
        raise NotTakenError(f"This vote is full. It takes {MAX_VOTERS} voters.")


@contextmanager
def _database(vote: Vote) -> Iterator[sqlite3.Connection]:
    """A connection whose changes are on the disk when the block ends. It makes no new file."""
    path = vote.folder / _DATABASE
    address = f"{path.as_uri()}?mode=rw"
    try:
        with _turn, closing(sqlite3.connect(address, uri=True, timeout=30)) as database, database:
            yield database
    except sqlite3.DatabaseError as error:
        is_unreadable = error.sqlite_errorname in (
            "SQLITE_CORRUPT",
            "SQLITE_NOTADB",
            "SQLITE_ERROR",
        )
        if is_unreadable or not path.exists():
            raise _damaged_or_gone(path) from error
        raise GarmrecError(f"The vote cannot be read or stored just now ({error}).") from error


def _damaged_or_gone(path: Path) -> GarmrecError:
    return formats.DamagedError(path) if path.parent.exists() else GoneError()


def _catalog_folder(catalog_uid: str) -> Path:
    return workspace.home() / "votes" / catalog_uid
