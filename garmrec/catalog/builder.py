"""Turn a draft into a stored catalog."""

import secrets
from pathlib import Path

import numpy as np
import pandas as pd

from garmrec.catalog import photos, splits, styles
from garmrec.catalog.catalog import fingerprint
from garmrec.catalog.draft import Draft, Outfit
from garmrec.catalog.packing import pack_items
from garmrec.errors import GarmrecError
from garmrec.progress import Progress, silent
from garmrec.slots import PIECES, SLOTS
from garmrec.store import atomic, catalogs
from garmrec.store.catalogs import MANIFEST, Manifest


def store(
    draft: Draft, name: str, *, layout: str, replace: bool = False, progress: Progress = silent
) -> Manifest:
    """Add the draft to the workspace, whole or not at all."""
    with atomic.scratch() as staging:
        built = build(draft, staging, layout=layout, token=secrets.token_hex(4), progress=progress)
        with atomic.lock("catalogs"):
            folder = catalogs.free_folder(name, replace=replace)
            uid = Manifest.read(folder).uid if (folder / MANIFEST).exists() else built.uid
            return commit(staging, Manifest(**{**vars(built), "folder": folder, "uid": uid}))


def commit(staging: Path, manifest: Manifest) -> Manifest:
    """Move new files in beside the old, switch the manifest, then drop what it no longer names."""
    manifest.folder.mkdir(exist_ok=True)
    for path in staging.iterdir():
        atomic.flush(path)
        path.replace(manifest.folder / path.name)
    manifest.write()
    for path in manifest.folder.iterdir():
        if path.is_file() and path.name not in {
            MANIFEST,
            *manifest.files.values(),
            *manifest.packs,
        }:
            path.unlink()
    return manifest


def build(
    draft: Draft, folder: Path, *, layout: str, token: str, progress: Progress = silent
) -> Manifest:
    """Write the tables and photos into a folder. The manifest is returned, not written."""
    pack = folder / f"photos-{token}.bin"
    items = pack_items(draft, pack, progress)
    if items.empty:
        causes = "; ".join(f"{n} {cause}" for cause, n in draft.report.counts.most_common(2))
        raise GarmrecError(f"The source has no usable tops, bottoms or shoes. {causes}".strip())
    outfits, whole = _numbered(draft.outfits, items)
    for row in np.flatnonzero(~whole):
        lost = draft.outfits[row]
        draft.report.skip("outfits whose top or bottom was left out", f"{lost.top} + {lost.bottom}")
    outfits = outfits[whole].reset_index(drop=True)
    outfits["split"] = splits.assign(outfits, items)
    userless = pack.exists() and len(outfits) > 0 and (outfits["user"] == "").all()
    outfits, sources = _with_sources(outfits, merge_repeats=userless)
    if userless:
        _give_simulated_users(draft, outfits, items, pack)
    questions = _questions(draft, items)
    ids = pd.Index(sorted({*outfits["user"], *questions["user"]} - {""}), dtype=str)
    users = pd.DataFrame({"id": ids, "name": [draft.simulated.get(i, i) for i in ids]}, dtype=str)
    users["simulated"] = ids.isin(draft.simulated)
    for table in (outfits, questions):
        table["user"] = ids.get_indexer(table["user"]).astype(np.int32)
    files = {}
    tables = {
        "items": items,
        "outfits": outfits,
        "sources": sources,
        "questions": questions,
        "users": users,
    }
    for name, table in tables.items():
        files[name] = f"{name}-{token}.parquet"
        table.to_parquet(folder / files[name], compression="zstd")
    if draft.text_vectors:
        files["text_vectors"] = _write_vectors(draft, items, folder / f"text-{token}.npy")
    counts = {**item_counts(items), "outfits": len(outfits), "users": len(users)}
    return Manifest(
        folder=folder,
        uid=token,
        layout=layout,
        fingerprint=fingerprint(
            outfits, items[["slot", "id", "digest", "text", "category", "colour", "group"]]
        ),
        counts=counts
        | {name: int((outfits["split"] == name).sum()) for name in ("train", "valid", "test")},
        files=files,
        packs=[pack.name] if pack.exists() else [],
        report=draft.report.to_json(),
    )


def item_counts(items: pd.DataFrame) -> dict[str, int]:
    """How many items each slot has, and how many have a photo."""
    counts: dict[str, int] = {slot: int((items["slot"] == slot).sum()) for slot in SLOTS}
    return counts | {"photos": int((items["length"] > 0).sum())}


def _numbered(outfits: list[Outfit], items: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Outfits with rows in place of ids, and which of them still have a top and a bottom."""
    table = pd.DataFrame(outfits, columns=Outfit._fields, dtype=str)
    for piece in PIECES:
        ids = items["id"][items["slot"] == piece.removesuffix("2")]
        found = pd.Index(ids).get_indexer(table[piece])
        table[piece] = np.append(ids.index.to_numpy(), -1)[found].astype(np.int32)
    return table, ((table["top"] >= 0) & (table["bottom"] >= 0)).to_numpy()


def _with_sources(
    outfits: pd.DataFrame, *, merge_repeats: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The outfits, and a table that links each to every source outfit that it came from."""
    source, outfits = outfits["source"], outfits.drop(columns="source")
    rows = np.arange(len(outfits))
    if merge_repeats:
        rows = outfits.groupby(list(outfits.columns), sort=False).ngroup().to_numpy()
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


def _write_vectors(draft: Draft, items: pd.DataFrame, path: Path) -> str:
    width = len(next(iter(draft.text_vectors.values())))
    vectors = np.lib.format.open_memmap(path, "w+", np.float16, (len(items), width))
    for row, key in enumerate(zip(items["slot"], items["id"], strict=True)):
        vectors[row] = draft.text_vectors.get(key, 0)
    vectors.flush()
    return path.name
