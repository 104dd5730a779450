"""Mango's fashion compatibility datathon."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

from garmrec.catalog.draft import Draft, Item, Key
from garmrec.catalog.importers import tables
from garmrec.catalog.importers.options import Options, split_name
from garmrec.errors import GarmrecError
from garmrec.slots import Slot

_COLUMNS = ("cod_modelo_color", "des_product_category", "des_product_family", "des_filename")
# The English colour group files black under GREY and beige under WHITE, so captions use these.
_COLOURS = dict(
    pair.replace("_", " ").split(":")
    for pair in """
    NEGRO:black CRUDO:ecru OFFWHITE:off-white ORO:gold BLANCO:white VERDE:green MARRON:brown
    AZUL:blue PLATA:silver ROJO:red GRIS:grey ROSA:pink ARENA:sand NARANJA:orange MOSTAZA:mustard
    TEJANO_MEDIO:mid-blue TEJANO_NEGRO:black TEJANO_OSCURO:dark_blue TEJANO_CLARO:light_blue
    TEJANO_GRIS_OSCURO:dark_grey TEJANO_GRIS:grey TEJANO_GRIS_CLARO:light_grey TEJANO_SOFT:soft_blue
    PIEDRA:stone CELESTE:sky_blue FUCSIA:fuchsia CUERO:tan GRIS_MEDIO_VIGORE:marl_grey
    GRIS_CLARO_VIGORE:light_marl_grey GRIS_OSCURO_VIGORE:dark_marl_grey ROSA_PASTEL:pastel_pink
    ANTRACITA:charcoal GRANATE:maroon TERRACOTA:terracotta CALDERO:rust MORADO:purple TOPO:taupe
    AMARILLO:yellow CARAMELO:caramel BURDEOS:burgundy BOTELLA:bottle_green TURQUESA:turquoise
    AMARILLO_PASTEL:pastel_yellow MARINO:navy MALVA:mauve VISON:mink VERDE_PASTEL:pastel_green
    PERLA:pearl_grey AZUL_NOCHE:midnight_blue TABACO:tobacco AGUA:aqua VINO:wine LIMA:lime
    ROSA_PALO:dusty_pink OLIVA:olive OCRE:ochre VAINILLA:vanilla FRESA:strawberry HIELO:ice_grey
    MARFIL:ivory ROSA_LIGHT:light_pink LILA:lilac CHICLE:bubblegum_pink COBRE:copper MENTA:mint
    PETROLEO:petrol_blue CEREZA:cherry MANDARINA:tangerine AMARILLO_FLUOR:neon_yellow TINTA:ink_blue
    NARANJA_PASTEL:pastel_orange ESMERALDA:emerald ELECTRICO:electric_blue PORCELANA:china_blue
    CANELA:cinnamon CAZA:hunter_green MUSGO:moss_green VIOLETA:violet MANZANA:apple_green
    BILLAR:billiard_green ROSA_FLUOR:neon_pink BERMELLON:vermilion PIMENTON:paprika CENIZA:ash_grey
    CIRUELA:plum GERANIO:geranium PRUSIA:Prussian_blue ASFALTO:asphalt DIRTY:washed
    DIRTY_OSCURO:dark_washed DIRTY_CLARO:light_washed BLEACH:bleached BLUEBLACK:blue-black
    """.split()  # noqa: SIM905
)


def detect(root: Path) -> bool:
    return (root / "dataset").is_dir() and tables.find(root / "dataset", "product_data") is not None


def read(root: Path, options: Options) -> Draft:
    def rows(name: str, columns: tuple[str, ...]) -> list[tables.Row]:
        path = tables.find(tables.inside(root / "dataset", root), name)
        if path is None and name != "splits":
            raise GarmrecError(f"The source has no dataset/{name}.csv.")
        return list(tables.read(path, columns, encoding=options.encoding)) if path else []

    draft = Draft(root)
    keys: dict[str, Key | None] = {}
    for _, row in rows("product_data", _COLUMNS):
        item = _item(root, row)
        keys[row["cod_modelo_color"]] = draft.add(item) if item else None
        if item is None:
            draft.report.skip(
                "products that are not a top, bottom or shoes", row["cod_modelo_color"]
            )
    splits = {
        row["top_model"]: split_name(row["split"], f"splits.csv, row {number}")
        for number, row in rows("splits", ("top_model", "split"))
    }
    worn: dict[str, list[Key]] = defaultdict(list)
    for number, row in rows("outfit_data", ("cod_outfit", "cod_modelo_color")):
        pieces, product = worn[row["cod_outfit"]], row["cod_modelo_color"]
        if product not in keys:
            draft.report.skip("outfit rows with an unknown id", f"row {number}: {product}")
        elif key := keys[product]:
            pieces.append(key)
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
    kind, shade = row.get("des_product_type", ""), row.get("des_color_specification_esp", "")
    return Item(
        slot,
        row["cod_modelo_color"],
        photo=str(root / "images" / name),
        text=f"{_COLOURS.get(shade.upper(), shade)} {kind}".strip()
        .capitalize()
        .replace("t-shirt", "T-shirt"),
        category=kind,
        colour=row.get("des_agrup_color_eng", ""),
        # Nearly all photos are of two shoots; the few others join the nearer one.
        group=("2019" if name[:4] <= "2021" else "2023") if name[:4].isdigit() else "",
        model=row["cod_modelo_color"].rsplit("-", 1)[0],
    )
