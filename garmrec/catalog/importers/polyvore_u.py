"""Polyvore-U (630, 53, 519 and 32), the Fashion Hash Net paper's data."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from garmrec.catalog import archives
from garmrec.catalog.draft import Draft, Item, Outfit, Question
from garmrec.catalog.importers import tables
from garmrec.catalog.importers.options import Options
from garmrec.errors import GarmrecError
from garmrec.slots import SLOTS, Slot


def detect(root: Path) -> bool:
    return bool(_variants(root))


def read(root: Path, options: Options) -> Draft:
    variant = options.choose(_variants(root))
    folder = root / f"tuples_{variant}"
    draft = Draft(root)
    draft.report.notes.append(f"This is Polyvore-{variant}; --variant chooses another.")
    vectors = _text_vectors(root / "sentence_vector" / "semantic.pkl", root)
    ids: dict[Slot, list[str]] = {}
    unpacked = _unpacked_photos(root, options)
    for slot in SLOTS:
        path = tables.inside(folder / f"image_list_{slot.removesuffix('s')}", root)
        names = tables.text_of(path, options.encoding).split()
        ids[slot] = [name.removesuffix(".jpg") for name in names]
        for name, item_id in zip(names, ids[slot], strict=True):
            photo = unpacked.get(name) or str(root / "images" / "291x291" / name)
            key = draft.add(Item(slot, item_id, photo))
            if name in vectors:
                draft.text_vectors[key] = vectors[name]

    def tuples(name: str, split: str, each: int = 1) -> list[list[Outfit]]:
        path = tables.inside(folder / name, root)
        options.progress(f"Reading {name}", 0, 1)
        rows = list(tables.read_plain(path, encoding=options.encoding))[1:] if path.exists() else []
        return [_outfits(f"{name}, row {n}", cells, each, ids, split) for n, cells in rows]

    for name, split in (("train", "train"), ("val", "valid"), ("test", "test")):
        draft.outfits += [outfit for (outfit,) in tuples(f"tuples_{name}_posi", split)]
        for kind, ending in (("random", "nega"), ("hard", "nega_hard")) * (split != "train"):
            for number, (outfit,) in enumerate(tuples(f"tuples_{name}_{ending}", split)):
                draft.questions.append(Question(kind, number, False, outfit))
    for number, candidates in enumerate(tuples("fill_in_blank_test", "test", each=4)):
        draft.questions += [Question("fitb", number, i == 0, o) for i, o in enumerate(candidates)]
    return draft


def _unpacked_photos(root: Path, options: Options) -> dict[str, Path]:
    """The photos by name, if they are still in the archive in which they are published."""
    archive = root / "images" / "291x291.tar.gz"
    if (root / "images" / "291x291").is_dir() or not archive.exists():
        return {}
    room = archives.Room(options.max_gigabytes, options.scratch)
    archives.unpack(tables.inside(archive, root), options.scratch, room, options.progress)
    return {path.name: path for path in options.scratch.rglob("*.jpg")}


def _variants(root: Path) -> list[str]:
    return [name for name in ("630", "519", "53", "32") if (root / f"tuples_{name}").is_dir()]


def _outfits(
    where: str, cells: list[str], each: int, ids: dict[Slot, list[str]], split: str
) -> list[Outfit]:
    try:
        outfits = []
        for user, *tops, bottom, shoes in np.array(cells, int).reshape(each, -1).tolist():
            top, top2 = [*(ids["top"][t] for t in tops if t >= 0), ""][:2]
            outfits.append(
                Outfit(str(user), top, top2, ids["bottom"][bottom], ids["shoes"][shoes], split)
            )
    except (ValueError, IndexError) as error:
        raise GarmrecError(
            f"{where}: expected a user and line numbers of the image lists."
        ) from error
    return outfits


class _ArraysOnly(pickle.Unpickler):
    """A pickle can name any function to call. This one admits what a dict of arrays needs."""

    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core", "numpy._core")
        if f"{module}.{name}" not in (
            "numpy.ndarray",
            "numpy.dtype",
            "numpy._core.multiarray._reconstruct",
            "numpy._core.numeric._frombuffer",
            "_codecs.encode",
            "collections.OrderedDict",
        ):
            raise pickle.UnpicklingError(f"it asks for {module}.{name}")
        return super().find_class(module, name)


def _text_vectors(path: Path, root: Path) -> dict[str, np.ndarray]:
    if not path.exists():
        return {}
    try:
        with tables.inside(path, root).open("rb") as file:
            loaded = _ArraysOnly(file, encoding="latin1").load()
        vectors = {str(name): np.asarray(v, np.float16).ravel() for name, v in loaded.items()}
    except (pickle.UnpicklingError, EOFError, AttributeError, TypeError, ValueError) as error:
        raise GarmrecError(f"{path.name} is not a plain set of arrays: {error}.") from error
    if len({len(vector) for vector in vectors.values()}) > 1:
        raise GarmrecError(f"The vectors in {path.name} differ in length.")
    return vectors
