import random
import re

import pytest
from helpers import DATA, encoded, needs_real_data, objects, photo, swatch, write

import garmrec
from garmrec import cli
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.importers import garment_words
from garmrec.errors import GarmrecError

# One range as each shop writes it: a shirt in two colours, chinos, a bag, and a draft.
SHOPIFY = """Handle,Title,Body (HTML),Type,Tags,Option1 Name,Option1 Value,Option2 Name,\
Option2 Value,Variant SKU,Variant Inventory Tracker,Variant Inventory Qty,\
Variant Inventory Policy,Variant Price,Image Src,Variant Image,Status
shirt,Linen shirt,"<p>Cool,
light</p>",Shirts,"Women, Summer",Size,S,Colour,Red,S1,shopify,0,deny,19.00,pics/a.jpg,,active
shirt,,,,,,M,,Red,S2,shopify,3,deny,29.90,pics/c.jpg,,
shirt,,,,,,S,,Blue,S3,shopify,0,deny,29.90,,,
shirt,,,,,,M,,Blue,S4,shopify,-1,deny,29.90,,pics/b.jpg,
shirt,,,,,,,,,,,,,,pics/b.jpg,,
chinos,Slim chinos,,Trousers,Men,Title,Default Title,,,chinos,,0,deny,1299.00,pics/c.jpg,,active
bag,Weekender,,Bags,,Title,Default Title,,,B,shopify,4,deny,80.00,pics/a.jpg,,active
next,Next tee,,Shirts,,Title,Default Title,,,N,shopify,4,deny,9.00,pics/a.jpg,,draft
"""
NEWER_HEADER = (
    "URL handle,Title,Description,Type,Tags,Option1 name,Option1 value,Option2 name,Option2 value,"
    "SKU,Inventory tracker,Inventory quantity,Continue selling when out of stock,Price,"
    "Product image URL,Variant image URL,Status\n"
)
WOOCOMMERCE = """ID,Type,SKU,Name,Published,Date sale price ends,In stock?,Sale price,\
Regular price,Categories,Images,Parent,Attribute 1 name,Attribute 1 value(s),Attribute 2 name,\
Attribute 2 value(s)
1,variable,shirt,Linen shirt,1,,1,,,"Sale, Women > Shirts","pics/a.jpg, pics/c.jpg",,Size,"S, M",\
Color,"Red, Blue"
2,variation,S1,Linen shirt - S,1,,0,,19,,,shirt,Size,S,Color,Red
3,variation,,Linen shirt - M,1,,backorder,29.90,40,,,id:1,Color,Red,Size,M
4,variation,S3,Linen shirt - S,1,2020-01-31,0,5,29.90,,pics/b.jpg,shirt,Size,S,Color,Blue
5,simple,chinos,Slim chinos,1,,1,,1299,Men > Trousers,pics/c.jpg,,,,,
6,simple,B,Weekender,1,,1,,80,Clothing > Accessories,pics/a.jpg,,,,,
7,simple,N,Next tee,'-1,,1,,9,Shirts,pics/a.jpg,,,,,
8,grouped,G,Summer tops,1,,1,,,Shirts,pics/a.jpg,,,,,
"""
MAGENTO = """sku,store_view_code,attribute_set_code,product_type,categories,name,product_online,\
price,special_price,base_image,additional_attributes,is_in_stock,configurable_variations
S1,,Default,simple,,Linen shirt-S-Red,1,19.000000,,no_selection,"size=S,color=Red",0,
S2,,Default,simple,,Linen shirt-M-Red,1,40.000000,29.900000,,"size=M,color=Red",1,
S3,,Default,simple,,Linen shirt-S-Blue,1,29.900000,,/b.jpg,,0,
shirt,,Default,configurable,Root/Women/Shirts|Root/Sale,Linen shirt,1,,,/a.jpg,,1,\
"sku=S1,size=S,color=Red|sku=S2,size=M,color=Red|sku=S3,size=S,color=Blue"
shirt,fr,Default,configurable,,Chemise,,,,,,,
chinos,,Default,simple,Root/Men/Trousers,Slim&#32;chinos,1,1299,,/c.jpg,,1,
B,,Bag,simple,Root/Gear,Weekender,1,80,,/a.jpg,,1,
N,,Top,simple,Root/Shirts,Next tee,2,9,,/a.jpg,,1,
"""
GOOGLE = """id|item_group_id|title|image_link|price|sale_price|availability|color|size|gender|\
product_type|google_product_category
S1|shirt|Linen shirt - S|pics/a.jpg|19.00 EUR||out_of_stock|Red|S|female|Shirts|212
S2|shirt|Linen shirt - M|pics/a.jpg|40.00 EUR|29.90 EUR|in stock|Red|M|female|Shirts|212
S3|shirt|Linen shirt - S|pics/b.jpg|29.90 EUR||out of stock|Blue|S|female|Shirts|212
chinos||Slim chinos|pics/c.jpg|1299.00 EUR||preorder|||male|Home > Trousers|
B||Weekender|pics/a.jpg|80.00 EUR||in_stock||||New in|3032
""".replace("|", "\t")
ANY_OTHER = """Frühjahr 2027

Art.-Nr.;Modell;Bezeichnung;Warengruppe;Farbe;Größe;Preis;Bestand;Geschlecht;Ansicht
S1;shirt;Linen shirt;Shirts;Red;S;19,00 €;0;Damen;pics\\A.JPG
S2;shirt;Linen shirt;Shirts;Red;M;29,90 €;3;Damen;pics/a.jpg
S3;shirt;Linen shirt;shirts;Blue;S;29,90 €;0;Damen;pics/b.jpg
chinos;;Slim chinos;Trousers;;;1.299,00 €;12;Herren;pics/c.jpg
B;;Weekender;Taschen;;;80,00 €;1;;pics/a.jpg
"""


def as_xml(root, item):
    header, *rows = (line.split("\t") for line in GOOGLE.splitlines())
    products = (
        "".join(f"<g:{name}>{cell}</g:{name}>" for name, cell in zip(header, row, strict=True))
        for row in rows
    )
    body = "".join(f"<{item}><title>Other</title>{product}</{item}>" for product in products)
    return f'<?xml version="1.0"?><{root} xmlns:g="http://base.google.com/ns/1.0">{body}</{root}>'


EXPORTS = {
    "shopify.csv": (SHOPIFY, 8),
    "shopify.newer.csv": (NEWER_HEADER + SHOPIFY.partition("\n")[2], 8),
    "woocommerce.csv": (WOOCOMMERCE, 8),
    "magento.csv": (MAGENTO, 8),
    "google.tsv": (GOOGLE, 5),
    "google.rss.xml": (as_xml("rss", "item"), 5),
    "google.atom.xml": (as_xml("feed", "entry"), 5),
    "products.csv": (ANY_OTHER, 5),
}


@pytest.fixture
def folder(tmp_path):
    for number, name in enumerate("abc"):
        write(tmp_path / "shop" / "pics" / f"{name}.jpg", swatch(number))
    return tmp_path / "shop"


def imported(folder, table, name="export.csv", **options):
    path = write(folder / name, table)
    return Catalog(garmrec.import_catalog(path, "shop", replace=True, **options))


def columns(catalog, *names):
    return catalog.items[list(names)].to_numpy().tolist()


def reported(catalog, *starts):
    skipped = catalog.manifest.report["skipped"]
    return sum(kind["count"] for kind in skipped if kind["cause"].startswith(starts))


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("as_folder", [False, True])
def test_every_format_gives_the_same_catalog(folder, name, as_folder):
    table, rows = EXPORTS[name]
    path = write(folder / name, table)
    catalog = Catalog(garmrec.import_catalog(folder if as_folder else path, "shop"))
    assert catalog.manifest.layout == name.partition(".")[0]
    assert columns(catalog, "id", "model", "slot", "text", "category", "colour") == [
        ["shirt-Red", "shirt", "top", "Linen shirt", "Shirts", "Red"],
        ["shirt-Blue", "shirt", "top", "Linen shirt", "Shirts", "Blue"],
        ["chinos", "chinos", "bottom", "Slim chinos", "Trousers", ""],
    ]
    assert columns(catalog, "price", "stock", "audience") == [
        [29.9, "in", "women"],
        [29.9, "out", "women"],
        [1299, "in", "men"],
    ]
    assert [catalog.photo(row) for row in range(3)] == [swatch(number) for number in range(3)]
    assert rows == len(catalog.items) + reported(catalog, "rows", "items")


@pytest.mark.parametrize(
    ("table", "page"),
    [(SHOPIFY, "products/shirt"), (WOOCOMMERCE, "?p=1"), (MAGENTO, "linen-shirt.html")],
)
def test_links_are_made_from_the_shops_address(folder, table, page):
    assert imported(folder, table).items["link"][0] == ""
    catalog = imported(folder, table, site="https://shop.example/en")
    assert catalog.items["link"][0] == f"https://shop.example/en/{page}"


def test_an_export_that_went_through_a_spreadsheet(folder):
    clean = imported(folder, WOOCOMMERCE).items
    saved = re.sub(r"(?m)^(\d),", r"\1.0,", WOOCOMMERCE).replace("1299", "1.299E+03")
    assert imported(folder, saved.replace("'-1", "-1.0").encode("utf-16")).items.equals(clean)


def test_a_path_is_found_inside_the_source_unless_that_is_ambiguous(folder):
    for number, place in enumerate(("media/m/h", "media/cache/m/h", "one/w", "two/w")):
        write(folder / place / "x.jpg", swatch(number))
    catalog = imported(folder, "sku,type,image\n1,Tops,/M/h/x.jpg\n2,Tops,/w/x.jpg\n")
    assert (catalog.ids.tolist(), catalog.photo(0)) == (["1"], swatch(0))


def test_the_command_shows_its_proposal_and_takes_corrections(folder, capsys):
    table = "A,B,C,D\n1,Capes,pics/a.jpg,pics/b.jpg\n2,Shorts,pics/a.jpg,pics/c.jpg\n"
    command = ["import", str(write(folder / "x.csv", table)), "--name", "shop"]
    command += ["--column", "id=a", "--column", "type=B", "--slot", "capes=top"]
    assert cli.main([*command, "--dry-run"]) == 0
    assert "image        C\n" in capsys.readouterr().out
    assert cli.main([*command, "--column", "image=D", "--slot", "Shorts=none", "--json"]) == 0
    (report,) = objects(capsys.readouterr().out)
    assert report["columns"] == {"image": "D", "id": "A", "category": "B"}
    assert report["types"] == {"Capes": {"top": 1}, "Shorts": {"none": 1}}
    assert Catalog.open("shop").photo(0) == swatch(1)


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        ("sku,name\n1,Tee\n", {}, "--column image=HEADER.*It has: sku, name"),
        (GOOGLE, {"columns": {"image": "Foto"}}, "no column 'Foto'"),
        (GOOGLE, {"columns": {"shape": "id"}}, "no role 'shape'"),
        (GOOGLE, {"slots": {"Capes": "top"}}, "no product type 'Capes'"),
        (GOOGLE, {"slots": {"Shirts": "middle"}}, "not 'middle'"),
        (GOOGLE, {"site": "javascript:x"}, "begins with https"),
        ("sku,image\n", {}, "lists no products"),
        ("sku,image\n4.0E+12,pics/a.jpg\n", {}, "row 2: a spreadsheet has rounded"),
        ("type,image,price\nTops,pics/a.jpg,1.299\n", {}, "row 2: the price 1.299 may be 1299"),
    ],
)
def test_what_cannot_be_read_is_named(folder, table, options, words):
    with pytest.raises(GarmrecError, match=words):
        imported(folder, table, **options)


@pytest.mark.parametrize(
    ("feed", "words"),
    [('<!DOCTYPE r [<!ENTITY a "b">]><r>&a;</r>', "entities"), ("<rss><item>", "as XML")],
)
def test_a_feed_that_is_not_plain_xml_is_refused(folder, feed, words):
    with pytest.raises(GarmrecError, match=words):
        imported(folder, feed, "feed.xml")


@pytest.mark.parametrize(
    ("cells", "prices"),
    [
        (["1.299,00 €", "1 299,5", "19,-"], [1299, 1299.5, 19]),
        (["$1,299.00", "1'299.00 CHF", "Rs.499", ".50"], [1299, 1299, 499, 0.5]),
        (["1.299", "12,50"], [1299, 12.5]),
        (["12,420円", "1.299 EUR"], [12420, 1299]),
        (["1.299 KWD", "2.5 KWD"], [1.299, 2.5]),
        (["10 - 20", "-5", "ask", "0.00", ""], [-1] * 5),
    ],
)
def test_prices_as_people_write_them(folder, cells, prices):
    rows = "".join(f"{n};top;pics/a.jpg;{cell}\n" for n, cell in enumerate(cells))
    catalog = imported(folder, f"id;slot;image;price\n{rows}", "items.csv")
    assert catalog.items["price"].fillna(-1).tolist() == prices
    assert reported(catalog, "prices") == 3 * (prices[0] < 0)


def test_only_web_addresses_are_kept_as_links(folder):
    links = ["https://shop.example/a b", "javascript:alert(1)", "file:///x", "http://", "/a"]
    rows = "".join(f"{n},Topwear,pics/a.jpg,{link}\n" for n, link in enumerate(links))
    catalog = imported(folder, f"id,slot,image,link\n{rows}", "items.csv")
    assert catalog.items["link"].tolist() == ["https://shop.example/a%20b", "", "", "", ""]
    assert reported(catalog, "links") == 4


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("top", "Topwear|T-Shirts|Dress shirts|Women > Tops > Bras & Tanks|Hoodie with belt"),
        ("top", "Short sleeve tee|Apparel & Accessories > Clothing > Shirts & Tops|Blusen"),
        ("bottom", "TROUSERS|Jeans > Boot cut|Pantalón|Top sellers, Men/Shorts|Running short"),
        ("shoes", "Footwear|High top sneakers|Chelsea boot|Flip-flops"),
        ("none", "Shirt dress|Shoe care|Swimwear > Tops|Clothing > Accessories|Sunglasses"),
        (None, "Top sellers|Apparel & Accessories > Clothing|Tops & Bottoms|New in|"),
    ],
)
def test_a_type_tells_the_slot(kind, names):
    found = {name: garment_words.product_type(name)[1] for name in names.split("|")}
    assert found == dict.fromkeys(found, kind)


def test_audiences_are_not_read_into_other_words():
    texts = {"Women's tee": "women", "Men, Women": "unisex", "female, kids": "kids"}
    texts |= {"Baby blue": "", "Iron Man tee": "", "Boyfriend jeans": "", "S, M": ""}
    assert {text: garment_words.audience_of(text, stated=False) for text in texts} == texts


def test_the_photo_tells_the_slot_where_no_word_does(folder):
    write(folder / "x.jpg", encoded(photo("Jeans", "blue")))
    catalog = imported(folder, "sku,type,image\n1,New in,x.jpg\n2,New in,../secret.jpg\n")
    assert columns(catalog, "id", "slot") == [["1", "bottom"]]
    assert reported(catalog, "items with an unusable photo") == 1


def test_outfits_beside_an_export_may_name_any_size(folder):
    write(folder / "outfits.csv", "outfit,item\n1,S2\n1,chinos\n1,B\n2,shirt-Blue\n2,chinos\n")
    catalog = imported(folder, SHOPIFY)
    assert catalog.outfits[["top", "bottom"]].to_numpy().tolist() == [[0, 2], [1, 2]]


def test_an_export_in_several_files_is_one_but_two_exports_are_refused(folder):
    header, first, *rest = GOOGLE.splitlines(keepends=True)
    write(folder / "part_1.tsv", header + first)
    write(folder / "part_2.tsv", "".join([header, *rest]))
    assert garmrec.import_catalog(folder, "shop").counts["photos"] == 3
    write(folder / "other.csv", SHOPIFY)
    with pytest.raises(GarmrecError, match="several tables of products"):
        garmrec.import_catalog(folder, "both")


def test_a_later_export_corrects_prices_and_stock(folder):
    imported(folder, GOOGLE)
    later = GOOGLE.replace("1299.00", "99.00").replace("preorder", "out_of_stock")
    catalog = Catalog(garmrec.import_catalog(write(folder / "new.tsv", later), "shop", add=True))
    assert columns(catalog, "price", "stock") == [[29.9, "in"], [29.9, "out"], [99, "out"]]


@pytest.mark.parametrize("seed", range(4))
def test_rows_in_equal_rows_kept_plus_rows_reported(folder, seed):
    rng = random.Random(seed)
    cells = {
        "sku": ["", *map(str, range(90))],
        "model": ["", "", "A", "B", "A-Red"],
        "type": ["Tops", "Jeans", "Hats"],
        "colour": ["", "Red", "RED", "Blue"],
        "size": ["", "S", "M"],
        "image": ["", "pics/a.jpg", "pics/b.jpg", "gone.jpg"],
    }
    rows = [",".join(rng.choice(values) for values in cells.values()) for _ in range(150)]
    catalog = imported(folder, "\n".join([",".join(cells), *rows]))
    assert len(rows) == len(catalog.items) + reported(catalog, "rows", "items")


@needs_real_data
def test_magentos_sample_data_as_it_comes():
    catalog = Catalog(garmrec.import_catalog(DATA / "magento", "luma"))
    items = catalog.items
    assert (len(items), items["model"].nunique(), reported(catalog, "rows")) == (417, 147, 1577)
    # Its ids spell out both: WSH12 is women's shorts.
    assert ((items["slot"] == "bottom") == items["id"].str.match("[MW](P|SH)")).all()
    assert (items["audience"] == items["id"].str[0].map({"M": "men", "W": "women"})).all()
