import random
import unicodedata

import openpyxl
import pytest
from helpers import swatch, write

import garmrec
from garmrec.catalog.catalog import Catalog
from garmrec.catalog.importers import encodings, tables
from garmrec.errors import GarmrecError

ITEMS = """id,slot,image,text,colour
007,top,pics/a.jpg,"Blusa marrón, con ñ",Marrón
08,bottom,pics/b.jpg,Jupe d’été à 20 €,Écru
9,shoes,pics/c.jpg,Größe 39,Écru
"""
OUTFITS = "outfit,item,user\n1,007,01\n1,08,01\n1,9,01\n"


def semicolons(text):
    return text.replace(",", ";").replace("; con", ", con")


FORMS = {
    "semicolons": lambda t: semicolons(t).encode(),
    "tabs": lambda t: semicolons(t).replace(";", "\t").encode(),
    "bom": lambda t: t.encode("utf-8-sig"),
    "utf-16": lambda t: t.replace("\n", "\r\n").encode("utf-16"),
    "windows-1252": lambda t: t.encode("cp1252"),
    "capitals": lambda t: (
        t.split("\n", 1)[0].upper()
        + "\n"
        + t.split("\n", 1)[1].replace("top", "Top").replace("pics/a.jpg", "Pics\\A.JPG")
    ).encode(),
    "spaces": lambda t: t.replace(",p", " , p").replace(",s", " , s").replace("\n", " \n").encode(),
    "empty rows": lambda t: ("\n" + t.replace("\n", "\n\n,,\n")).encode(),
    "full width": lambda t: t.replace(",top,", ",ｔｏｐ,").replace("e 39", "e\xa039").encode(),
    "split accents": lambda t: unicodedata.normalize("NFD", t).encode(),
    "title": lambda t: ("Spring range, 2027\n\n" + t).encode(),
}


@pytest.fixture
def folder(tmp_path):
    for number, name in enumerate("abc"):
        write(tmp_path / "range" / "pics" / f"{name}.jpg", swatch(number))
    return tmp_path / "range"


def imported(folder, items=ITEMS, outfits=OUTFITS, **options):
    for name, content in (("items", items), ("outfits", outfits)):
        if content is not None:
            write(folder / f"{name}.csv", content)
    return Catalog(garmrec.import_catalog(folder, "range", replace=True, **options))


def skipped_by(catalog):
    return {kind["cause"]: kind["cases"] for kind in catalog.manifest.report["skipped"]}


def notes_of(catalog):
    return " ".join(catalog.manifest.report["notes"])


def assert_whole(catalog):
    assert catalog.items[["id", "slot", "text", "colour"]].to_numpy().tolist() == [
        ["007", "top", "Blusa marrón, con ñ", "Marrón"],
        ["08", "bottom", "Jupe d’été à 20 €", "Écru"],
        ["9", "shoes", "Größe 39", "Écru"],
    ]
    assert catalog.outfits[["top", "bottom", "shoes"]].to_numpy().tolist() == [[0, 1, 2]]
    assert catalog.users["id"].tolist() == ["01"]
    assert catalog.photo(0) == swatch(0)


@pytest.mark.parametrize("form", FORMS)
def test_tables_as_people_save_them(folder, form):
    assert_whole(imported(folder, FORMS[form](ITEMS), FORMS[form](OUTFITS)))


def test_a_workbook_keeps_its_leading_zeros(folder):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (
        ["Range"],
        [],
        ["ID", "Slot", "Image", "Text", "Color"],
        [7, "top", "pics/a.jpg", "Blusa marrón, con ñ", "Marrón"],
        ["08", "bottom", "pics/b.jpg", "Jupe d’été à 20 €", "Écru"],
        [9.0, "shoes", "pics/c.jpg", "Größe 39", "écru"],
    ):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(folder / "Items.xlsx")
    assert_whole(imported(folder, items=None))


def test_another_encoding_can_be_named(folder):
    items = (
        "id,slot,image,text\n007,top,pics/a.jpg,ブラウス\n08,bottom,pics/b.jpg,スカート\n".encode(
            "shift_jis"
        )
    )
    assert imported(folder, items, encoding="shift_jis").items["text"].tolist() == [
        "ブラウス",
        "スカート",
    ]


@pytest.mark.parametrize(
    ("items", "outfits", "words"),
    [
        (ITEMS + "007,top,pics/b.jpg,,\n", OUTFITS, "items.csv, row 5: the id '007' is in row 2"),
        (ITEMS + "5,top,pics/b.jpg,a,b,c\n", OUTFITS, "items.csv, row 5: it has more cells"),
        (
            ITEMS + '5,top,pics/b.jpg,"open\n6,top,pics/b.jpg,\n',
            OUTFITS,
            "items.csv, row 5: a quotation mark",
        ),
        (ITEMS + "1.2E+12,top,pics/b.jpg,,\n", OUTFITS, "row 5: a spreadsheet has rounded"),
        ("id,slot\n1,top\n", OUTFITS, "--column image=HEADER"),
        (ITEMS, OUTFITS + "2,7,01\n", "outfits.csv, row 5: .*leading zeros"),
        (ITEMS, OUTFITS + "1,9,02\n", "outfits.csv, row 5: .*the user '02'"),
        (ITEMS, "outfit,item,split\n1,007,later\n", "outfits.csv, row 2: the split 'later'"),
        (ITEMS + "007,bottom,pics/b.jpg,,\n", OUTFITS, "outfits.csv, row 2: .*two slots"),
        (ITEMS + "007,hat,pics/b.jpg,,\n", OUTFITS, "outfits.csv, row 2: .*two slots"),
        ("id,slot,image\n1,Hat,pics/a.jpg\n", OUTFITS, "row 2: 1 has the slot 'Hat'"),
    ],
)
def test_what_is_ambiguous_names_file_row_and_cause(folder, items, outfits, words):
    with pytest.raises(GarmrecError, match=words):
        imported(folder, items, outfits)
    assert [catalog["id"] for catalog in garmrec.list_catalogs()] == ["sample"]


def test_bad_rows_are_listed_and_no_file_comes_from_outside(folder, tmp_path):
    secret = write(tmp_path / "private.jpg", swatch(9))
    (folder / "link.jpg").symlink_to(secret)
    write(folder / "broken.jpg", b"not a picture")
    extra = "".join(
        f"x{n},top,{image},,\n"
        for n, image in enumerate(["../private.jpg", secret, "link.jpg", "broken.jpg", "gone.jpg"])
    )
    catalog = imported(
        folder, ITEMS + extra + "h,hat,pics/a.jpg,,\n", OUTFITS + "1,nobody,01\n1,h,01\n"
    )
    assert_whole(catalog)
    skipped = skipped_by(catalog)
    assert skipped["items with an unusable photo: The file lies outside the source folder."] == [
        "x0",
        "x1",
        "x2",
    ]
    assert skipped["outfit rows with an unknown id"] == ["outfits.csv, row 5: nobody"]
    assert sum(map(len, skipped.values())) == 8


CAPTIONS = [
    ("cp1252", "Windows-1252", "Blusa marrón|Pantalón pequeño de algodón|Camiseta de niña"),
    ("cp1252", "Windows-1252", "Chemise à carreaux|Jupe plissée crème|Pantalon d’été"),
    ("cp1252", "Windows-1252", "Grøn trøje|Blå bukser|Støvler i læder"),
    ("cp1252", "Windows-1252", "Women’s top|Jeans – blue, £20|Café shoes®"),
    ("cp1250", "Windows-1250", "Biała koszula|Spodnie męskie|Spódnica różowa"),
    ("cp1250", "Windows-1250", "Červená košile|Černé kalhoty|Dámské střevíce"),
    ("cp1251", "Windows-1251", "Блузка|Юбка|Туфли"),
    ("shift_jis", "Shift-JIS", "ブラウス|スカート|黒い革の靴"),
    ("gbk", "GBK", "白色衬衫|黑色裤子|皮鞋"),
]


@pytest.mark.parametrize(("word", "encoding"), [("Crêpe", "cp1252"), ("靴", "shift_jis")])
def test_one_short_word_is_not_guessed_at(word, encoding):
    with pytest.raises(GarmrecError, match="--encoding"):
        encodings.decoded("items.csv", f"id,text\n1,{word}\n".encode(encoding), None)


@pytest.mark.parametrize(("encoding", "name", "captions"), CAPTIONS)
@pytest.mark.parametrize("plain_rows", [0, 3000])
def test_a_code_page_is_read_right_and_named(encoding, name, captions, plain_rows):
    texts = ["Plain shirt"] * plain_rows + captions.split("|")
    table = "id,slot,image,text\n" + "".join(
        f't{n},top,t{n}.jpg,"{t}"\n' for n, t in enumerate(texts)
    )
    assert encodings.decoded("items.csv", table.encode(encoding), None) == (table, name)
    assert encodings.decoded("items.csv", table.encode(), None) == (table, "UTF-8")


def test_an_encoding_that_cannot_be_told_stops_the_import(folder):
    items = "id,slot,image,text\n007,top,pics/a.jpg,Yeşil etek\n".encode("cp1254")
    with pytest.raises(GarmrecError, match="items.csv cannot be told.*--encoding"):
        imported(folder, items)
    assert "items.csv as cp1254" in notes_of(imported(folder, items, encoding="cp1254"))


def test_every_sheet_of_a_workbook_is_read_or_reported(folder):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    header = ["id", "slot", "image"]
    for title, rows in {
        "Tops": [header, ["t", "top", "pics/a.jpg"]],
        "Bottoms": [header, ["b", "bottom", "pics/b.jpg"]],
        "Old": [header, ["s", "shoes", "pics/c.jpg"]],
        "Looks": [["outfit", "item"], [1, "t"], [1, "b"]],
        "Empty": [],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book["Old"].sheet_state = "hidden"
    book.save(folder / "items.xlsx")
    catalog = imported(folder, None, None)
    assert (catalog.ids.tolist(), len(catalog.outfits)) == (["t", "b"], 1)
    assert skipped_by(catalog) == {
        "sheets that lack the required columns": ["items.xlsx: Sheet"],
        "sheets that are hidden": ["items.xlsx: Old"],
        "photos that belong to no top, bottom or shoes": ["pics/c.jpg"],
    }


def test_columns_are_used_or_reported(folder):
    write(folder / "prices.csv", "id,price\n")
    items = "id,slot,image,model,weight,blank\n007,top,pics/a.jpg,M1,9,\n08,bottom,pics/b.jpg,,9,\n"
    catalog = imported(folder, items, "Outfit ID,item_id,user_id,day\n1,007,ann,Mon\n1,08,ann,\n")
    assert (catalog.items["model"].tolist(), list(catalog.user_names)) == (["M1", "08"], ["ann"])
    assert "items.csv are not used: weight." in notes_of(catalog)
    assert "outfits.csv are not used: day." in notes_of(catalog)
    assert ["prices.csv"] in skipped_by(catalog).values()


def test_a_table_that_names_no_photos_beside_photos_is_reported(folder):
    (folder / "pics").rename(folder / "tops")
    write(folder / "products.csv", "id,price\n007,9\n")
    write(folder / ".DS_Store", "")
    ((cause, cases),) = skipped_by(imported(folder, None, None)).items()
    assert "items.csv" in cause and cases == ["products.csv"]


def test_a_photo_inside_the_source_may_be_named_in_full(folder):
    assert_whole(imported(folder, ITEMS.replace("pics/", f"{folder}/pics/")))


def test_a_row_with_the_wrong_slot_invents_no_outfit(folder):
    catalog = imported(folder, outfits="outfit,item,slot\n1,007,shoes\n1,08,bottom\n")
    assert catalog.outfits.empty
    assert ["outfits.csv, row 2: 007 has the slot 'top', not 'shoes'"] in skipped_by(
        catalog
    ).values()


@pytest.mark.parametrize("seed", range(6))
def test_rows_in_equal_rows_kept_plus_rows_reported(folder, seed):
    rng = random.Random(seed)
    slots = {f"i{n}": ("top", "bottom", "shoes", "hat")[n % 4] for n in range(16)}
    images = ["pics/a.jpg"] * 5 + ["gone.jpg"]
    items = [f"{item},{slot},{rng.choice(images)}" for item, slot in slots.items()]
    items += [*rng.sample(items, 3), ",top,pics/a.jpg"]
    user = "ann" * (seed % 2)
    outfits = {}
    for number in range(80):
        worn = [f"i{4 * rng.randrange(4) + slot}" for slot in range(4) if rng.random() < 0.8]
        outfits[f"o{number}"] = worn + rng.choice([[], ["nobody"], worn[:1]]) or ["nobody"]
    rows = [f"{name},{item},{user}" for name, worn in outfits.items() for item in worn]
    catalog = imported(
        folder, "\n".join(["id,slot,image", *items]), "\n".join(["outfit,item,user", *rows])
    )
    skipped = skipped_by(catalog)

    def reported(*starts):
        return [case for cause in skipped if cause.startswith(starts) for case in skipped[cause]]

    assert len(items) == len(catalog.items) + len(reported("items"))
    assert len(outfits) == len(catalog.outfits) + len(reported("outfits"))
    # Row by row: each is a piece of a kept outfit, is reported itself, or its outfit is reported.
    pieces = catalog.outfits[["top", "bottom", "shoes"]].to_numpy()[catalog.sources["outfit"]]
    lost = set(outfits) - set(catalog.sources["source"])
    assert lost <= {case.partition(":")[0] for case in reported("outfits")}
    of_lost = [i for name in lost for i in set(outfits[name]) if slots.get(i, "hat") != "hat"]
    assert len(rows) == (pieces >= 0).sum() + len(reported("outfit rows", "shoes")) + len(of_lost)


def test_a_table_past_a_limit_is_refused_unread(folder, monkeypatch):
    with pytest.raises(GarmrecError, match="outfits.csv has more than 1,000,000 rows"):
        imported(folder, outfits=OUTFITS + "1,9,01\n" * (tables.MAX_ROWS + 100))
    monkeypatch.setattr(tables, "MAX_BYTES", 100)
    with pytest.raises(GarmrecError, match="items.csv is larger than"):
        imported(folder)


def test_filters_and_search_go_by_the_shown_colour_in_any_case(folder):
    catalog = imported(folder, ITEMS + "1,bottom,pics/a.jpg,Jeans,Blue\n2,bottom,pics/a.jpg,,\n")
    assert catalog.choices("bottom", "colour") == ["Blue", "Écru"]
    assert catalog.having("bottom", "colour", ["BLUE"]).tolist() == [False, True, False]
    assert catalog.having("bottom", "colour", ["blue", "écru"]).tolist() == [True, True, False]
    assert catalog.ids[catalog.matching("bottom", "blue jeans")].tolist() == ["1"]
    with pytest.raises(GarmrecError, match="colour 'Marrón'. There are: Blue, Écru"):
        catalog.having("bottom", "colour", ["Marrón"])
    with pytest.raises(GarmrecError, match="category 'jeans'. It names none"):
        catalog.having("bottom", "category", ["jeans"])
