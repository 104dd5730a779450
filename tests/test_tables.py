import openpyxl
import pytest
from helpers import swatch, write

import garmrec
from garmrec.catalog.catalog import Catalog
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
        ("id,image\n1,a.jpg\n", OUTFITS, "columns id, slot, image"),
        (ITEMS, OUTFITS + "2,7,01\n", "outfits.csv, row 5: .*leading zeros"),
        (ITEMS, OUTFITS + "1,9,02\n", "outfits.csv, row 5: .*the user '02'"),
        (ITEMS, "outfit,item,split\n1,007,later\n", "outfits.csv, row 2: the split 'later'"),
        (ITEMS + "007,bottom,pics/b.jpg,,\n", OUTFITS, "outfits.csv, row 2: .*two slots"),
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
    skipped = {kind["cause"]: kind["cases"] for kind in catalog.manifest.report["skipped"]}
    assert skipped["items with an unusable photo: The file lies outside the source folder."] == [
        "x0",
        "x1",
        "x2",
    ]
    assert skipped["outfit rows with an unknown id"] == ["outfits.csv, row 5: nobody"]
    assert sum(map(len, skipped.values())) == 7
