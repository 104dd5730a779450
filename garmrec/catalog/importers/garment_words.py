"""What the words of a product type or a name say: its slot, and whom it is for."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from garmrec.slots import SLOTS, Slot

#: A slot, or `none` for what is known to be no top, bottom or shoes.
Kind = Slot | Literal["none"]

#: English, then German, French, Spanish, Italian and Dutch, without accents. Plurals in -s and -es
#: need no entry.
_WORDS: dict[Kind, str] = {
    "top": """top topwear upperwear shirt tshirt tee blouse sweater sweatshirt jumper pullover
        hoodie hoody cardigan knitwear polo tank camisole cami tunic vest waistcoat jacket blazer
        coat outerwear parka anorak gilet overshirt turtleneck henley bodysuit kurta raincoat
        oberteil oberteile hemd hemden bluse blusen jacke jacken mantel pulli haut chemise chemisier
        pull veste manteau manteaux camisa camiseta blusa sudadera chaqueta abrigo maglia maglie
        maglietta magliette camicia camicie felpa felpe giacca giacche trui truien jas jassen""",
    "bottom": """bottom bottomwear trouser pant jean short skirt skort legging jegging chino jogger
        sweatpant trackpant culotte slacks capri bermuda hose hosen rocke pantalon jupe falda
        vaquero pantaloni gonna gonne broek broeken rok rokken""",
    "shoes": """shoe footwear sneaker trainer boot bootie sandal loafer heel pump flat mule clog
        slipper espadrille moccasin brogue oxfords flipflop schuh schuhe stiefel sandale sandalen
        chaussure botte bottine zapato zapatilla calzado bota sandalia scarpe stivali schoen
        schoenen laarzen""",
    "none": """dress gown jumpsuit playsuit romper dungaree overall suit tracksuit set accessory
        accessories bag handbag backpack tote wallet purse belt hat cap beanie scarf scarves glove
        sock tie jewelry jewellery necklace earring bracelet ring watch sunglasses bra brief boxer
        laces insole care giftcard card voucher mug poster sticker music decor beauty fragrance
        perfume equipment kleid kleider tasche taschen accessoire robe sac vestido bolso accesorio
        abito abiti borsa borse accessori jurk jurken tassen""",
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words.split()}
#: These name a garment only at the end: not in Top sellers, Short sleeve or Boot cut.
_ONLY_LAST = {"top", "bottom", "short", "boot", "flat", "heel", "haut", "pull", "set", "tie", "cap"}
#: Whatever is filed under these is not worn in an outfit, even if it is called a top.
_NEVER = re.compile(
    r"\b(underwear|innerwear|lingerie|swimwear|bikini|sleepwear|nightwear|p[ay]jama)s?\b"
)
#: A word for all clothes, as in Apparel & Accessories, leaves the slot open.
_GENERAL = re.compile(r"\b(apparel|clothing|clothes)\b")
#: What follows these describes the garment, as in Hoodie with belt.
_DETAIL = re.compile(r" (?:with|for|in|mit|avec|con|-|–) |\(")

_AUDIENCES = {
    "kids": "kids kid's children children's childrens boys boy's girls girl's toddler infant "
    "newborn kinder enfants ninos ninas bambini",
    "women": "women women's womens womenswear ladies female damen femme femmes mujer donna dames",
    "men": "men men's mens menswear male herren homme hommes hombre uomo heren",
    "unisex": "unisex",
}
#: These name an audience only alone: not in Baby blue or Iron Man.
_AUDIENCES_ALONE = {
    "kids": "kid child baby babies boy girl junior youth",
    "women": "woman f w",
    "men": "man m",
    "unisex": "u",
}


@lru_cache(4096)
def kind_of(name: str) -> Kind | None:
    """What one product type or name, such as Dress shirts, stands for. None if it does not say."""
    text = _DETAIL.split(_plain(name))[0]
    if _NEVER.search(text):
        return "none"
    kinds = {_head_word(part) for part in re.split(r"[&,+/]| and | und | et | y ", text)} - {None}
    if len(kinds) != 1 or (kinds == {"none"} and _GENERAL.search(text)):
        return None
    return kinds.pop()


@lru_cache(4096)
def product_type(cell: str) -> tuple[str, Kind | None]:
    """The type in a cell that may list several paths, as Men > Tops > Tees, Sale, and its kind.

    A path's last part that says anything counts, and a garment counts before anything else.
    """
    found: list[tuple[str, Kind | None]] = []
    for path in re.split(r"(?<!\\)[,|]", cell):
        parts = [part.strip().replace("\\,", ",") for part in re.split("[>/]", path)]
        if parts := [part for part in parts if part]:
            kinds = (kind for part in reversed(parts) if (kind := kind_of(part)))
            found.append((parts[-1], "none" if _NEVER.search(_plain(path)) else next(kinds, None)))
    garments = [one for one in found if one[1] in SLOTS]
    if len({kind for _, kind in garments}) > 1:
        return garments[0][0], None
    return (garments or [one for one in found if one[1]] or found or [("", None)])[0]


@lru_cache(4096)
def audience_of(text: str, *, stated: bool = True) -> str:
    """Whom a text names: women, men, kids, unisex, or nobody.

    Unless it is `stated` to be an audience, a single letter is more likely a size.
    """
    plain = _plain(text)
    words = set(re.findall(r"[a-z']+", plain))
    alone = {part.strip() for part in re.split("[,;|>/]", plain) if stated or len(part.strip()) > 1}
    named = {
        audience
        for audience in _AUDIENCES
        if words.intersection(_AUDIENCES[audience].split())
        or alone.intersection(_AUDIENCES_ALONE[audience].split())
    }
    if "kids" in named:
        return "kids"
    return "unisex" if len(named) > 1 else next(iter(named), "")


def _head_word(text: str) -> Kind | None:
    """The last word that names a garment: a shirt dress is a dress."""
    words = re.findall("[a-z]+", re.sub(r"flip.flop", "flipflop", text))
    for from_end, word in enumerate(reversed(words)):
        if word in _ONLY_LAST and from_end:
            continue
        for form in (word, word.removesuffix("s"), word.removesuffix("es")):
            if form in _KINDS:
                return _KINDS[form]
    return None


def _plain(text: str) -> str:
    """In small letters and without accents."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
