"""Mango's real colours. Its own English groups file black under GREY and beige under WHITE."""

_ENGLISH = dict(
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
#: The plain colour that each word of a caption stands for.
_SHADES = {
    word: shade
    for shade, words in {
        "Black": "black",
        "Grey": "grey charcoal asphalt gunmetal",
        "White": "white off-white ecru ivory",
        "Beige": "beige sand stone camel nude taupe mink",
        "Brown": "brown tan chocolate coffee cognac tobacco caramel cinnamon copper rust",
        "Red": "red maroon burgundy wine strawberry cherry vermilion blood",
        "Pink": "pink fuchsia coral geranium salmon",
        "Orange": "orange terracotta tangerine paprika peach",
        "Yellow": "yellow mustard ochre vanilla curry",
        "Green": "green khaki olive lime mint emerald aqua",
        "Blue": "blue mid-blue blue-black navy indigo turquoise washed bleached",
        "Purple": "purple mauve lilac violet plum",
        "Gold": "gold",
        "Silver": "silver",
    }.items()
    for word in words.split()
}


def english(colour: str) -> str:
    """A colour's name for a caption. Mango writes some in English already."""
    return _ENGLISH.get(colour.upper(), colour)


def shade_of(caption: str) -> str:
    """The plain colour of a caption, which starts with its own; empty if it is none of these."""
    return next((_SHADES[word] for word in caption.casefold().split() if word in _SHADES), "")
