"""Turn a draft into a stored catalog."""

import secrets
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from garmrec.arrays import ABSENT, gather
from garmrec.catalog import identity, photos, splits, styles
from garmrec.catalog.catalog import SPLITS
from garmrec.catalog.draft import Draft, Key, Outfit, Report
from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.slots import PIECES, SLOTS
from garmrec.workspace import atomic, catalogs
from garmrec.workspace.catalogs import Manifest

_TABLES = ("items", "outfits", "sources", "questions", "users")


@dataclass(frozen=True)
class Contents:
    """Exactly what a catalog will hold. Its photos are packed; its tables are yet to be written."""

    #: Where the pack lies, and where the tables will go.
    folder: Path
    #: Part of each file's name, and a new catalog's uid.
    token: str
    layout: str
    items: pd.DataFrame
    outfits: pd.DataFrame
    sources: pd.DataFrame
    questions: pd.DataFrame
    users: pd.DataFrame
    text_vectors: dict[Key, np.ndarray]
    report: Report
    #: Whether the source lists any outfits, usable or not.
    lists_outfits: bool
    #: Files of the cache that are not needed once this is stored.
    fetched: list[Path]
    #: The choices of this import that a catalog remembers.
    choices: dict[str, Any]

    @property
    def pack(self) -> Path:
        return _pack(self.folder, self.token)

    @cached_property
    def counts(self) -> dict[str, int]:
        return counted(self.items, self.outfits, self.users)

    def require_pack(self) -> None:
        """Storing takes the pack away, so contents can be stored only once."""
        if self.counts["photos"] and not self.pack.exists():
            raise GarmrecError("What was read has been stored already. Read the source again.")

    def write(self) -> Manifest:
        """Write the tables beside the pack. The manifest is returned, not written."""
        self.require_pack()
        files = {name: f"{name}-{self.token}.parquet" for name in _TABLES}
        for name, file in files.items():
            getattr(self, name).to_parquet(self.folder / file, compression="zstd")
        if self.text_vectors:
            files["text_vectors"] = f"text-{self.token}.npy"
            _write_vectors(self.text_vectors, self.items, self.folder / files["text_vectors"])
        return Manifest(
            folder=self.folder,
            uid=self.token,
            layout=self.layout,
            fingerprint=identity.fingerprint(self.items, self.outfits, self.users),
            counts=self.counts,
            files=files,
            packs=[self.pack.name] if self.pack.exists() else [],
            report=self.report.to_json(),
            remembered=self.choices,
        )


def store(draft: Draft, name: str, *, layout: str, progress: Progress = silent) -> Manifest:
    """Make a new catalog of the draft, whole or not at all."""
    with atomic.scratch() as staging:
        return create(assemble(draft, staging, layout=layout, progress=progress), name)


def build(
    draft: Draft, folder: Path, *, layout: str, token: str, progress: Progress = silent
) -> Manifest:
    """Write the tables and photos into a folder. The manifest is returned, not written."""
    return assemble(draft, folder, layout=layout, token=token, progress=progress).write()


def create(contents: Contents, name: str, show: str | None = None) -> Manifest:
    """Make a new catalog, whole or not at all, with a run to `show` it with."""
    with atomic.lock("catalogs"):
        folder = catalogs.free_folder(name)
        return catalogs.commit(replace(contents.write(), folder=folder), contents.folder, show=show)


def assemble(
    draft: Draft, folder: Path, *, layout: str, token: str = "", progress: Progress = silent
) -> Contents:
    """Check the photos and pack them into a folder, and make the tables of what is usable."""
    token = token or secrets.token_hex(6)
    pack = _pack(folder, token)
    items = photos.pack_items(draft, pack, progress)
    if items.empty:
        raise GarmrecError(
            f"The source has no usable tops, bottoms or shoes. {draft.report.main_causes()}".strip()
        )
    outfits = _usable_outfits(draft, items)
    outfits["split"] = splits.assign(outfits, items)
    userless = pack.exists() and len(outfits) > 0 and (outfits["user"] == "").all()
    outfits, sources = _with_sources(outfits, draft.report, merge_repeats=userless)
    if userless:
        _give_simulated_users(draft, outfits, items, pack)
    questions = _questions(draft, items)
    ids = pd.Index(sorted({*outfits["user"], *questions["user"]} - {""}), dtype=str)
    users = pd.DataFrame({"id": ids, "name": [draft.simulated.get(i, i) for i in ids]}, dtype=str)
    users["simulated"] = ids.isin(draft.simulated)
    for table in (outfits, questions):
        table["user"] = ids.get_indexer(table["user"]).astype(np.int32)
    return Contents(
        folder=folder,
        token=token,
        layout=layout,
        items=items,
        outfits=outfits,
        sources=sources,
        questions=questions,
        users=users,
        text_vectors=draft.text_vectors,
        report=draft.report,
        lists_outfits=bool(draft.listed_outfits or draft.outfits),
        fetched=draft.fetched,
        choices=draft.choices,
    )


def counted(items: pd.DataFrame, outfits: pd.DataFrame, users: pd.DataFrame) -> dict[str, int]:
    """A manifest's counts."""
    by_split = {name: int((outfits["split"] == name).sum()) for name in SPLITS}
    return item_counts(items) | {"outfits": len(outfits), "users": len(users)} | by_split


def item_counts(items: pd.DataFrame) -> dict[str, int]:
    """How many items each slot has, and how many have a photo."""
    counts: dict[str, int] = {slot: int((items["slot"] == slot).sum()) for slot in SLOTS}
    return counts | {"photos": int((items["length"] > 0).sum())}


def _pack(folder: Path, token: str) -> Path:
    return folder / f"photos-{token}.bin"


def _usable_outfits(draft: Draft, items: pd.DataFrame) -> pd.DataFrame:
    """The outfits that still have a top and a bottom. Whatever piece one has lost is reported."""
    outfits, whole = _numbered(draft.outfits, items)
    for row in np.flatnonzero(~whole):
        lost = draft.outfits[row]
        pair = f"{lost.source}: {lost.top} + {lost.bottom}".removeprefix(": ")
        draft.report.skip("outfits whose top or bottom was left out", pair)
    for piece, words in (("shoes", "shoes"), ("top2", "second tops")):
        for row in np.flatnonzero(whole & (outfits[piece] < 0)):
            if item_id := getattr(draft.outfits[row], piece):
                case = f"{draft.outfits[row].source}: {item_id}".removeprefix(": ")
                draft.report.skip(f"{words} that were left out, in outfits that are kept", case)
    named = outfits["source"][outfits["source"] != ""]
    if draft.listed_outfits and len(named) > named.nunique():
        draft.report.notes.append(
            f"{named.nunique():,} outfits became {len(named):,}, because one with several tops, "
            "bottoms or shoes becomes each of its combinations."
        )
    return outfits[whole].reset_index(drop=True)


def _numbered(outfits: list[Outfit], items: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Outfits with rows in place of ids, and which of them still have a top and a bottom."""
    table = pd.DataFrame(outfits, columns=Outfit._fields, dtype=str)
    for piece in PIECES:
        ids = items["id"][items["slot"] == piece.removesuffix("2")]
        found = pd.Index(ids).get_indexer(table[piece])
        table[piece] = gather(ids.index.to_numpy(), found, ABSENT).astype(np.int32)
    return table, ((table["top"] >= 0) & (table["bottom"] >= 0)).to_numpy()


def _with_sources(
    outfits: pd.DataFrame, report: Report, *, merge_repeats: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The outfits, and a table that links each to every source outfit that it came from."""
    source, outfits = outfits["source"], outfits.drop(columns="source")
    rows = np.arange(len(outfits))
    if merge_repeats:
        rows = outfits.groupby(list(outfits.columns), sort=False).ngroup().to_numpy()
        for repeat in source[outfits.duplicated()]:
            report.skip("outfits that repeat an earlier one", repeat)
        outfits = outfits.drop_duplicates(ignore_index=True)
    sources = pd.DataFrame({"outfit": rows.astype(np.int32), "source": source})
    return outfits, sources[source != ""].drop_duplicates(ignore_index=True)


def _questions(draft: Draft, items: pd.DataFrame) -> pd.DataFrame:
    table, whole = _numbered([question.outfit for question in draft.questions], items)
    table["kind"] = pd.Series([question.kind for question in draft.questions], dtype=str)
    table["number"] = np.array([question.number for question in draft.questions], np.int32)
    table["true"] = np.array([question.true for question in draft.questions], bool)
    table["whole"] = whole
    keep = table.groupby(["kind", "split", "number"])["whole"].transform("all").astype(bool)
    for lost in table[~keep].drop_duplicates(["kind", "split", "number"]).itertuples():
        draft.report.skip("official test cases that lost an item", f"{lost.kind} {lost.number}")
    return table[keep].drop(columns=["whole", "source"]).reset_index(drop=True)


def _give_simulated_users(
    draft: Draft, outfits: pd.DataFrame, items: pd.DataFrame, pack: Path
) -> None:
    tones = np.full(len(items), "", object)
    places = items[["offset", "length"]].to_numpy()
    for row in outfits["bottom"].unique():
        tones[row] = styles.tone(photos.read(pack, *places[row]))
    style = styles.simulate(outfits, items, tones)
    ids = {name: styles.user_id(name) for name in style.unique() if name}
    draft.simulated = {user: name for name, user in ids.items()}
    outfits["user"] = style.map(ids | {"": ""})
    if ids:
        draft.report.notes.append(f"The source has no users, so {len(ids)} were simulated.")


def _write_vectors(given: dict[Key, np.ndarray], items: pd.DataFrame, path: Path) -> None:
    width = len(next(iter(given.values())))
    vectors = np.lib.format.open_memmap(path, "w+", np.float16, (len(items), width))
    for row, key in enumerate(zip(items["slot"], items["id"], strict=True)):
        vectors[row] = given.get(key, 0)
    vectors.flush()
