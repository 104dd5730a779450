"""Mango's fashion compatibility datathon."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

from garmrec.catalog import mango_colours
from garmrec.catalog.draft import Draft, Item, Key
from garmrec.catalog.importers import tables
from garmrec.catalog.importers.options import Options, split_name
from garmrec.errors import GarmrecError
from garmrec.slots import Slot

_COLUMNS = ("cod_modelo_color", "des_product_category", "des_product_family", "des_filename")


def detect(root: Path) -> bool:
    return (root / "dataset").is_dir() and tables.find(root / "dataset", "product_data") is not None


def read(root: Path, options: Options) -> Draft:
    draft = Draft(root)

    def rows(name: str, columns: tuple[str, ...]) -> list[tables.Row]:
        path = tables.find(tables.inside(root / "dataset", root), name)
        if path is None and name != "splits":
            raise GarmrecError(f"The source has no dataset/{name}.csv.")
        if path is None:
            return []
        return list(tables.read(path, columns, draft.report, encoding=options.encoding))

    keys: dict[str, Key | None] = {}
    for where, row in rows("product_data", _COLUMNS):
        product, item = row["cod_modelo_color"], _item(root, row)
        if product in keys:
            draft.report.skip("products whose id is in an earlier row", f"{where}: {product}")
            continue
        keys[product] = draft.add(item) if item else None
        if item is None:
            draft.report.skip("products that are not a top, bottom or shoes", product)
    splits = {
        row["top_model"]: split_name(row["split"], where)
        for where, row in rows("splits", ("top_model", "split"))
    }
    worn: dict[str, list[Key]] = defaultdict(list)
    for where, row in rows("outfit_data", ("cod_outfit", "cod_modelo_color")):
        pieces, product = worn[row["cod_outfit"]], row["cod_modelo_color"]
        if product not in keys:
            draft.report.skip("outfit rows with an unknown id", f"{where}: {product}")
        elif key := keys[product]:
            pieces.append(key)
        else:
            draft.report.skip(
                "outfit rows whose item is not a top, bottom or shoes", f"{where}: {product}"
            )
    for name, pieces in worn.items():
        draft.wear(name, pieces)
    draft.outfits = [
        outfit._replace(split=splits.get(draft.items["top", outfit.top].model, ""))
        for outfit in draft.outfits
    ]
    return draft


def _item(root: Path, row: dict[str, str]) -> Item | None:
    slots: dict[str, Slot] = {"tops": "top", "bottoms": "bottom", "footwear": "shoes"}
    family, category = row["des_product_family"].casefold(), row["des_product_category"].casefold()
    slot = slots.get(category) or ("shoes" if family == "footwear" else None)
    if slot is None:
        return None
    name = PurePosixPath(row["des_filename"]).name
    kind, colour_group = row.get("des_product_type", ""), row.get("des_agrup_color_eng", "")
    colour = mango_colours.english(row.get("des_color_specification_esp", ""))
    caption = f"{colour} {kind}".strip().capitalize().replace("t-shirt", "T-shirt")
    return Item(
        slot,
        row["cod_modelo_color"],
        photo=str(root / "images" / name),
        text=caption,
        category=kind,
        colour=colour_group,
        shade=mango_colours.shade_of(caption) or colour_group.capitalize(),
        # Nearly all photos are of two shoots; the few others join the nearer one.
        group=("2019" if name[:4] <= "2021" else "2023") if name[:4].isdigit() else "",
        model=row["cod_modelo_color"].rsplit("-", 1)[0],
    )
