"""The planted rules that the sample's outfits follow, and its simulated users' tastes."""

from typing import NamedTuple

BOTTOMS_FOR = {
    "T-shirt": ("Jeans", "Shorts", "Joggers", "Mini skirt"),
    "Shirt": ("Wide trousers", "Jeans", "Pleated skirt", "Shorts"),
    "Jumper": ("Pleated skirt", "Jeans", "Wide trousers", "Mini skirt"),
    "Hoodie": ("Joggers", "Jeans", "Shorts"),
    "Tank top": ("Shorts", "Mini skirt", "Wide trousers", "Joggers"),
    "Blouse": ("Pleated skirt", "Wide trousers", "Mini skirt"),
}
SHOES_FOR = {
    "Jeans": ("Trainers", "Boots"),
    "Wide trousers": ("Heels", "Boots"),
    "Joggers": ("Trainers",),
    "Shorts": ("Sandals", "Trainers"),
    "Mini skirt": ("Boots", "Sandals"),
    "Pleated skirt": ("Heels", "Sandals"),
}
COLOURS_FOR = {
    "black": ("grey", "white", "camel", "red", "green", "blue"),
    "grey": ("black", "navy", "pink", "yellow", "brown"),
    "white": ("blue", "navy", "black", "green", "red", "camel"),
    "navy": ("white", "camel", "grey", "yellow", "pink"),
    "blue": ("white", "navy", "camel", "brown", "yellow"),
    "green": ("camel", "white", "black", "brown", "pink"),
    "camel": ("navy", "black", "white", "brown", "red"),
    "brown": ("white", "blue", "camel", "pink", "green"),
    "red": ("navy", "black", "white", "blue", "pink"),
    "pink": ("grey", "white", "navy", "green", "red"),
    "yellow": ("blue", "navy", "grey", "brown", "green"),
}


class Taste(NamedTuple):
    """The cuts and colours that a simulated user reaches for."""

    cuts: tuple[str, ...]
    colours: tuple[str, ...]


TASTES = {
    "Denim": Taste(("Jeans", "Boots"), ("blue", "navy")),
    "Office": Taste(("Wide trousers", "Heels"), ("black", "grey")),
    "Sporty": Taste(("Joggers", "Trainers"), ("grey", "black", "green")),
    "Beach": Taste(("Shorts", "Sandals"), ("white", "blue", "yellow")),
    "Romantic": Taste(("Pleated skirt", "Heels"), ("pink", "white")),
    "Earthy": Taste(("Wide trousers", "Pleated skirt", "Boots"), ("brown", "camel", "green")),
    "Bold": Taste(("Mini skirt", "Boots"), ("red", "yellow")),
}
