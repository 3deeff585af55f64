import gzip
import io
from pathlib import Path

import polars as pl
import pytest

import basketry as bk
from tests.conftest import input_cases

INPUTS = Path(__file__).parent / "cases" / "inputs"
CASES = input_cases()
LONG = {"basket": "Order ID", "item": "Product"}
SALES = pl.DataFrame({"Order ID": ["1", "1", "2"], "Product": ["tea", "jam", "tea"]})
BASKETS = [["jam", "tea"], ["tea"]]


def baskets_of(tx):
    labels = tx.labels.to_list()
    rows = zip(tx.baskets.offsets[:-1], tx.baskets.offsets[1:], strict=True)
    return [[labels[code] for code in sorted(tx.baskets.values[a:b])] for a, b in rows]


def read(text, **options):
    return bk.transactions(io.StringIO(text), **options)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_sample_files(case):
    expected = case["expected"]
    if "error_mentions" in expected:
        with pytest.raises(bk.BasketryError) as error:
            bk.transactions(case["path"], **case["options"])
        assert all(word in str(error.value) for word in expected["error_mentions"])
        return
    for layout in (None, case["layout"]):
        tx = bk.transactions(case["path"], **{"layout": layout} | case["options"])
        assert (len(tx), tx.item_counts()) == (expected["baskets"], expected["items"])


@pytest.mark.parametrize(
    "name", sorted({case["file"] for case in CASES if case["layout"] in ("long", "table")})
)
def test_a_table_is_never_taken_for_baskets(name):
    with pytest.raises(bk.BasketryError, match=r"basket=|encoding"):
        bk.transactions(INPUTS / name)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("1,tea\n1,jam\n2,tea\n", "header=False"),
        ("1,17\n1,23\n2,17\n3,5\n", "header=False"),
        ("ann,tea\nann,jam\nbo,tea\n", "header=False"),
        ("Kunde;Ware\nann;tea\nann;jam\nbo;tea\n", "basket="),
        ("a,b\n1,17\n1,23\n2,17\n", "basket="),
        ("Order ID,Product\n1,tea\n1,jam\n", "basket='Order ID', item='Product'"),
        ("Kunde,Ware,Notiz\nann,tea\nann,jam,gift\nbo,tea\n", "basket="),
        ("1,tea\n1,jam,gift\n2,tea\n", "header=False"),
        ("1,0,1\n0,1,1\n1,1,0\n", "onehot"),
        ("T1,a,b\nT2,a\nT3,b,c,d\nT4,a,c\n", "start with an id"),
        ("1 2 -1 3 -1 -2\n", "sequences"),
        ("@relation shop\n@attribute tea {t}\n@attribute jam {t}\n@data\nt,?\nt,t\n", "ARFF"),
        ("\n\n", "empty"),
        ("sep=§\ntea§façade\ntea\n", "'§' as its separator"),
        ("sep=→\ntea→jam\ntea\n", "'→' as its separator"),
        ("Sales data 2024\ntea,jam\ntea\njam,gin,tea\n", "heading.*header=False"),
        ("Chess\n1 2 3\n1 2 4\n2 3 4\n", "heading"),
        ("n,Item 1,Item 2\npcs,,\n2,tea,jam\n1,tea,\n", "Row 2 .* units.*header=True"),
        ("```\ntea,jam\n```\nHope this helps!\n", "closing ```"),
    ],
)
def test_unclear_files_are_refused(text, advice):
    with pytest.raises(bk.BasketryError, match=advice):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "Order ID\tProduct\n1\ttea\n1\tjam\n2\ttea",
        "Order ID|Product\r1|tea\r1|jam\r2|tea\r",
        "sep=;\nOrder ID;Product\n1;tea\n1;jam\n2;tea\n",
        '"Order ID", "Product"\n"1" , "tea"\n1, "jam"\n2, tea\n',
        "\nSales\n\nOrder ID,Product,\n1,tea,\n\n,,\n1,jam,\n2,tea,\nTotal,,\n",
        "Order ID,Product\n1,tea\n1,jam\nOrder ID,Product\n2,tea\n",
        'Order ID,Product,Note\n1,tea,12" pot\n1,jam,\n2,tea,5" pot\n',
        'Order ID,Product,Note\n1,tea,"two\nlines"\n1,jam,\n2,tea,\n',
        '{"Order ID": 1, "Product": ["tea", "jam"]}\n{"Order ID": 2, "Product": ["tea"]}\n',
        'Order ID,Product\n1,"tea, jam"\n2,tea\n',
        "```csv\nOrder ID,Product\n1,tea\n1,jam\n2,tea\n```\n",
        "| Order ID | Product |\n|---|:-:|\n| 1 | tea |\n| 1 | jam |\n| 2 | tea |\n",
        "Order ID,Product,Weight\n-,[name],kg\n1,tea,2\n1,jam,1\n2,tea,4\n",
    ],
)
def test_spellings_of_a_long_table(text):
    assert baskets_of(read(text, **LONG)) == BASKETS


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("tea jam\ntea\n", {}),
        ("# notes\ntea;jam\ntea\n", {}),
        ("items\n\"['tea', 'jam']\"\n['tea']\n", {}),
        ('["tea", "jam"]\n["tea"]\n', {}),
        (",0,1\n0,tea,jam\n1,tea,\n", {}),
        ("id,tea,jam\n7,x,x\n8,x,\n", {}),
        ("```\ntea,jam\ntea\n```", {}),
        ("tea,jam\n-,-\n1,1\n1,0\n", {}),
        ("id,tea,jam\n,kg,kg\n7,2,1\n8,3,0\n", {"basket": "id", "layout": "onehot"}),
        ("id,goods\n7,tea+jam\n8,tea\n", {"item": "goods", "item_separator": "+"}),
        ("1,tea\n1,jam\n2,tea\n", {"header": False, "basket": "column_1", "item": "column_2"}),
        ("T1,tea,jam\nT2,tea\n", {"header": False, "basket": "column_1", "layout": "baskets"}),
    ],
)
def test_spellings_of_baskets(text, options):
    assert baskets_of(read(text, **options)) == BASKETS


def test_a_first_basket_is_not_taken_for_a_header():
    assert len(read("I1,I2,I3\nI2,I4\nI1,I3\n")) == 3
    assert len(read("caviar,truffle,gin\ntea,jam\njam\njam,tea\n")) == 4


def test_unusual_first_rows_are_still_data():
    assert len(read('"tea,jam"\n"gin,tea"\n\n"jam,oil"\n"tea,oil"\n"gin,jam"\n')) == 5
    assert len(read("data cable\ntea,jam\njam\njam,tea\n")) == 4
    assert len(read("Values\ntea,jam\njam\njam,tea\n", header=False)) == 4
    assert len(read("tea,jam\n-,-\nx,-\nx,x\n")) == 3
    assert len(read("Order ID,Product\nguest,tea\n1,jam\n2,gin\n", **LONG)) == 3
    assert len(read("Order ID,Product\nguest,POST\n1,17\n2,23\n", header=True, **LONG)) == 3


def test_only_a_date_in_a_key_of_several_columns_is_read_as_one():
    text = "who,day,sku\nann,2024-03-14,tea\nann,14.03.2024,jam\n"
    assert len(read(text, basket=["who", "day"], item="sku")) == 1
    assert len(read("id,sku\n1.2.24,tea\n01.2.24,jam\n", basket="id", item="sku")) == 2


def test_a_surplus_cell_is_refused_with_its_row():
    with pytest.raises(bk.BasketryError, match=r"Row 3 .* more than 3 cells"):
        read("Order ID,Product,Price\n1,tea,2\n1,milk, whole,3\n", **LONG)


def test_an_item_column_alone_is_not_a_long_table():
    with pytest.raises(bk.BasketryError, match="basket="):
        read(SALES.write_csv(), item="Product")


def test_formats_globs_and_standard_input(tmp_path, monkeypatch):
    SALES.write_parquet(tmp_path / "s.parquet")
    SALES.write_ndjson(tmp_path / "s.jsonl")
    SALES.write_excel(tmp_path / "s[1].xlsx")
    (tmp_path / "s.csv.gz").write_bytes(gzip.compress(SALES.write_csv().encode()))
    SALES[:1].write_csv(tmp_path / "part1.csv")
    SALES[1:, ::-1].write_csv(tmp_path / "part2.csv", separator=";")
    for name in ("s.parquet", "s.jsonl", "s[1].xlsx", "s.csv.gz", "part*.csv"):
        assert baskets_of(bk.transactions(str(tmp_path / name), **LONG)) == BASKETS
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(SALES.write_csv().encode())))
    assert baskets_of(bk.transactions("-", **LONG)) == BASKETS


def test_faults_far_into_a_file_are_found(tmp_path):
    body = b"Order ID,Product\n" + b"".join(b"%d,tea\n" % number for number in range(60_000))
    path = tmp_path / "sales.csv"
    for content, cause in [
        (body + b"1,caf\xe9\n", "line 60,002.*encoding"),
        (body + b'1,"jam\n2,tea\n', "Row 60,002.*quote"),
        (gzip.compress(body)[:-2000], "Cannot read"),
    ]:
        path.write_bytes(content)
        with pytest.raises(bk.BasketryError, match=cause):
            bk.transactions(path, **LONG)


def test_several_sheets_need_a_choice(tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(tmp_path / "s.xlsx") as book:
        SALES[:1].write_excel(book, "May")
        SALES.write_excel(book, "June", position="B3")
    with pytest.raises(bk.BasketryError, match="'May', 'June'"):
        bk.transactions(tmp_path / "s.xlsx", **LONG)
    assert baskets_of(bk.transactions(tmp_path / "s.xlsx", sheet="june", **LONG)) == BASKETS


@pytest.mark.parametrize("encoding", ["hex", "zlib", "rot13", "undefined", "a\0", "", 8])
def test_only_encodings_of_text_are_taken(encoding):
    with pytest.raises(bk.BasketryError, match="encoding must be"):
        bk.transactions(io.BytesIO(b"tea,jam\n"), encoding=encoding)


def test_a_file_that_is_open_as_text_is_decoded_once(tmp_path):
    (path := tmp_path / "baskets.csv").write_text("caf\u00e9,tea\n", "cp1252")
    with path.open(encoding="cp1252") as file:
        assert baskets_of(bk.transactions(file, encoding="cp1252")) == [["caf\u00e9", "tea"]]
    with pytest.raises(bk.BasketryError, match="closed"):
        bk.transactions(file)
    with path.open(encoding="utf-8") as file, pytest.raises(bk.BasketryError, match="decode"):
        bk.transactions(file)
