import io
import random
import re
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import basketry as bk
from tests.test_reading_files import baskets_of, read

SALES = """order,sku,name,qty,price,who,day,region
1,10,Tea,2,2.50,ann,13/01/2024,north
1,9,Jam,1,4,ann,13/01/2024,north
2,10,Tea,10,3.50,,02/02/2024,south
2,11,Tea,1,,,02/02/2024,south
C3,9,Jam,-1,4,bo,03/02/2024,north
4,10,TEA!,1,9,bo,01/12/2024,north
"""


def sales(**options):
    return read(SALES, **{"basket": "order", "item": "sku"} | options)


@pytest.mark.parametrize("seed", range(5))
def test_every_source_gives_the_same_baskets(seed):
    rng = random.Random(seed)
    rows = [rng.choices(range(12), k=rng.randrange(6)) for _ in range(70)]
    expected = [sorted(set(row)) for row in rows]
    matrix = np.array([[row.count(item) for item in range(12)] for row in rows])
    column = pl.Series("items", rows, pl.List(pl.Int64))
    long = pl.DataFrame(
        [(at, x) for at, row in enumerate(rows) for x in row or [None]], orient="row"
    )
    sources = [rows, map(tuple, rows), map(np.array, rows), column, column.to_frame(), matrix]
    sources += [pa.array(rows), pd.Series(map(set, rows)), sparse.coo_array(matrix), matrix > 0]
    sources.append(pd.DataFrame([row + [None] * (5 - len(row)) for row in rows]))
    for source in sources:
        assert baskets_of(bk.transactions(source)) == expected
    for frame in (long, long.lazy(), long.to_pandas(), long.to_arrow(), long.to_dicts()):
        assert baskets_of(bk.transactions(frame, basket="column_0", item="column_1")) == expected
    shuffled = long.sample(fraction=1, shuffle=True, seed=seed)
    tx = bk.transactions(shuffled, basket="column_0", item="column_1")
    assert sorted(baskets_of(tx)) == sorted(expected)
    onehot = pd.DataFrame(matrix > 0).add_prefix("sku ")
    counts = Counter(f"sku {item}" for row in expected for item in row)
    for frame in (onehot, onehot.astype(pd.SparseDtype(bool, False))):
        assert bk.transactions(frame).item_counts() == counts


def test_items_stand_in_natural_order():
    assert baskets_of(bk.transactions([["a10", "B", "a2", "7", "007"]])) == [
        ["007", "7", "a2", "a10", "B"]
    ]
    assert baskets_of(bk.transactions([[2**70, 3, -1, 2**40]])) == [[-1, 3, 2**40, 2**70]]


@pytest.mark.kernels
@pytest.mark.parametrize("n_numbers", [0, 9000])
def test_numbers_within_labels_sort_by_value(n_numbers):
    rng = random.Random(1)
    parts = ["0", "00", "1", "9", "10", "1" * 25, "a", "A", "-", " ", "\u00c9", "\u00e9"]
    labels = {"".join(rng.choices(parts, k=rng.randint(1, 4))) for _ in range(1500)}
    labels |= set(map(str, range(n_numbers)))

    def key(label):
        return re.sub("[0-9]+", lambda run: f"{int(run[0]):0200}", label.lower()), label

    assert bk.transactions([labels]).labels.to_list() == sorted(labels, key=key)


@pytest.mark.parametrize(
    "source",
    [
        [[1, True]],
        [[1.5]],
        [[1, "a"]],
        ["ab"],
        [[[1]]],
        5,
        {"a": [1]},
        np.ones((2, 2)) * 3,
        np.array(3),
        [{"a": 1}, 5],
        [Path("a"), 5],
        "~no one/a",
        io.StringIO("a,\ud800"),
    ],
)
def test_what_is_not_baskets_is_refused(source):
    with pytest.raises(bk.BasketryError):
        bk.transactions(source)


def test_padding_and_quantities():
    padded = [["a", "b", "c"], ["a", np.nan, None], ["b", np.nan, np.nan]]
    for source in (padded, pd.DataFrame(padded), np.array(padded, object)):
        assert bk.transactions(source).item_counts() == {"a": 2, "b": 2, "c": 1}
    tx = bk.transactions(pl.DataFrame({"a": [3, 0, 1, 0], "b": [2, 1, 0, 0]}))
    assert baskets_of(tx) == [["a", "b"], ["b"], ["a"], []]
    masked = np.ma.array([[1, 1], [0, 1]], mask=[[0, 1], [0, 0]])
    assert baskets_of(bk.transactions(masked)) == [[0], [1]]


@pytest.mark.parametrize("rows", [[2], [-3], [True], [0.5], 1, "a", slice(1)], ids=str)
def test_take_refuses_what_names_no_baskets(rows):
    with pytest.raises(bk.BasketryError, match="positions below 2"):
        bk.transactions([["a"], ["b"]]).take(rows)


def test_labels_never_merge_and_keep_their_attributes():
    tx = sales(label="name", attributes={"price": "median(price)"})
    assert tx.item_counts() == {"Tea (10)": 3, "Jam": 2, "Tea (11)": 1}
    assert tx.attributes["price"].to_list() == [4, 3.5, None]
    assert bk.transactions(np.eye(2), label=["b", "a"]).labels.to_list() == ["a", "b"]


def test_returns_customers_times_and_the_summary():
    tx = sales(quantity="qty", customer="who", time="day")
    assert tx.customers.tolist() == [0, -1, 1]
    assert np.diff(tx.times).tolist() == [days * 86_400 * 10**6 for days in (20, 303)]
    summary = bk.transactions(tx, max_basket_size=1).summary()
    assert summary.baskets == 1
    assert summary.origin.dropped == {
        "lines with a quantity of zero or less": 1,
        "baskets of over 1 items": 2,
    }
    assert "'tea' / 'tea'" in str(bk.transactions([["Tea", "tea"]]).summary()).lower()


def test_weights():
    tx = bk.transactions([["a", "b"], ["a"], ["b"]], weight=[5, 3, 2])
    assert (len(tx), tx.item_counts()) == (10, {"a": 8, "b": 7})
    assert tx.take([1, 2]).recode(pl.Series(["x", "x"])).item_counts() == {"x": 5}
    for weight in ([1], [1, -1], [1, 0.5], [1, None], [1, "many"], {3: 1, 4: 1}, {3, 4}):
        with pytest.raises(bk.BasketryError, match="weight"):
            bk.transactions([["a"], ["b"]], weight=weight)
    with pytest.raises(bk.BasketryError, match="differs"):
        sales(weight="sku")


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-14 15:30",
        "2024/3/14 15:30:00.000",
        "2024-03-14T16:30:00+01:00",
        "14.03.2024 15:30",
        "3/14/24 3:30 PM",
        "Thu, 14 March 2024 15:30",
        "Mar 14th, 2024 15:30",
        "14-Mar-24 15:30",
    ],
)
def test_date_spellings(text):
    since = timedelta(microseconds=int(bk.transactions([["a"]], time=[text]).times[0]))
    assert datetime(1970, 1, 1) + since == datetime(2024, 3, 14, 15, 30)


def test_unclear_dates_and_numbers_name_the_option():
    with pytest.raises(bk.BasketryError, match="day_first"):
        bk.transactions([["a"]], time=["01/02/1970"])
    assert bk.transactions([["a"]], time=["01/02/1970"], day_first=False).times == 86_400 * 10**6
    with pytest.raises(bk.BasketryError, match="not a date"):
        bk.transactions([["a"]], time=["2023-02-30"])
    options = {"basket": "b", "item": "i", "attributes": {"p": "max(p)"}}
    with pytest.raises(bk.BasketryError, match="decimal="):
        read("b;i;p\n1;a;1.234\n", **options)
    tx = read("b;i;p\n1;a;1.234\n1;b;€ 2,5\n1;c;(3)\n", **options)
    assert tx.attributes["p"].to_list() == [1234, 2.5, -3]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("QTY > 3", [["10"]]),
        ("qty > '3'", [["10"]]),
        ("day >= '2024-02-03'", [["9"], ["10"]]),
        ("day BETWEEN '2024-02-01' AND '2024-02-02' AND sku = '11'", [["11"]]),
        ("EXTRACT(month FROM day) = 12", [["10"]]),
        ("\"order\" LIKE 'C%'", [["9"]]),
        ("who IS NULL AND price < 10", [["10"]]),
        (pl.col("day") > datetime(2024, 6, 1), [["10"]]),
        (pl.col("day") > "2024-06-01", [["10"]]),
        ("qty > 99", []),
    ],
)
def test_rows(rows, expected):
    assert baskets_of(sales(rows=rows)) == expected


@pytest.mark.parametrize("rows", ["qty >", "colour = 1", "region > 3", "qty" + " + 1" * 5000])
def test_bad_rows(rows):
    with pytest.raises(bk.BasketryError, match=r"rows|colour"):
        sales(rows=rows)


def test_dimensions():
    tx = sales(dimensions=["Region"], rows="sku = 11")
    assert baskets_of(tx) == [["11", "region=south"]]
    assert tx.attributes["column"].to_list() == ["item", "region"]


@pytest.mark.parametrize("taxonomy", ["digits", {"10": "1*", "11": "1*"}])
def test_dimensions_stay_apart_from_groups(taxonomy):
    tx = sales(dimensions="region", rows="sku > 9", taxonomy=taxonomy).at_level(1)
    assert tx.item_counts() == {"1*": 3, "region=north": 2, "region=south": 1}
    assert tx.attributes["column"].to_list() == ["item", "region", "region"]


def test_a_group_of_items_from_several_columns_has_no_column():
    tx = sales(dimensions="region", taxonomy={"9": "mixed", "region=north": "mixed"}).at_level(1)
    columns = dict(zip(tx.labels, tx.attributes["column"], strict=True))
    assert columns == {"10": "item", "11": "item", "mixed": None, "region=south": "region"}


def test_attribute_tables(tmp_path):
    (tmp_path / "items.csv").write_text("kind;SKU;cost\ndrink;10;1,5\nfood;9;NA\nfood;77;2\n")
    tx = sales(attributes=[tmp_path / "items.csv", {"stock": {9: 4}}])
    assert tx.attributes.rows() == [("food", None, 4), ("drink", 1.5, None), (None, None, None)]
    with pytest.raises(bk.BasketryError, match="differing rows"):
        sales(attributes=pl.DataFrame({"sku": [9, 9], "cost": [1, 2]}))
    with pytest.raises(bk.BasketryError, match="No item"):
        sales(attributes={"cost": {"tea": 1}})


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ([1, 30], {"(-inf, 1)": 16, "[1, 30)": 2, "[30, inf)": 2}),
        ({"width": 25}, {"[0, 25)": 18, "[25, 50)": 2}),
        (3, {"0": 16, "[10, 30)": 2, "[30, 40]": 2}),
    ],
)
def test_bins(rule, expected):
    frame = pl.DataFrame({"gain": [0] * 16 + [10, 20, 30, 40, None]})
    tx = bk.transactions(frame, layout="table", bins={"Gain": rule})
    assert tx.item_counts() == {f"gain={name}": count for name, count in expected.items()}


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("odd_id", ["7", "07", "+7", "C7"])
def test_large_tables_keep_their_ids_apart(shuffle, odd_id):
    ids = [str(1 + line // 3) for line in range(210_000)] + [odd_id]
    frame = pl.DataFrame({"id": ids, "sku": [f"s{line % 11}" for line in range(len(ids))]})
    frame = frame.sample(fraction=1, shuffle=shuffle, seed=0)
    tx = bk.transactions(frame, basket="id", item="sku")
    assert len(tx) == len(set(ids))
    assert tx.item_counts() == dict(frame.unique()["sku"].value_counts().rows())


def test_integers_of_every_size():
    rows = [[0, 1, 256, 257, 65_535], [2**30 - 1], [2**30], [-5], [2**63]]
    for row in rows:
        assert baskets_of(bk.transactions([row, [3, 3]])) == [row, [3]]


def test_unseen_differences_and_titles():
    tx = read("May report\n\ncaf\u00e9,green tea\ncafe\u0301\ngreen\xa0tea,caf\u00e9\n")
    assert (len(tx), tx.item_counts()) == (3, {"caf\u00e9": 3, "green tea": 2})
    with pytest.raises(bk.BasketryError, match="'qty' holds Int64"):
        sales(rows="qty > '2024-01-01'")


def test_pandas_zones_mixed_cells_and_index_keys():
    days = pd.to_datetime(["2024-01-01", "2024-02-01", "2024-02-01"]).tz_localize("Asia/Tokyo")
    frame = pd.DataFrame({"day": days, "sku": [1, "x", 2.0]}, index=pd.Index([1, 2, 2], name="id"))
    costs = pd.DataFrame({"cost": [5]}, index=["x"])
    tx = bk.transactions(
        frame, basket="id", item="sku", rows="day >= '2024-02-01'", attributes=costs
    )
    assert baskets_of(tx) == [["2", "x"]]
    assert tx.attributes.rows() == [(None,), (5,)]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_baskets_that_pandas_grouped_with_unique(dtype):
    lines = pd.DataFrame({"order": [1, 1, 2, 2], "sku": ["tea", "jam", "tea", None]})
    grouped = lines.astype({"sku": dtype}).groupby("order")["sku"].unique()
    for source in (grouped, grouped.reset_index()):
        assert baskets_of(bk.transactions(source)) == [["jam", "tea"], ["tea"]]


def test_a_one_hot_matrix_in_lists_is_not_taken_for_the_items_0_and_1():
    rows = [[1, 0, 1], [0, 1, 1], [0, 0, 1]]
    with pytest.raises(bk.BasketryError, match=r"numpy\.array"):
        bk.transactions(rows)
    assert bk.transactions(np.array(rows)).item_counts() == {0: 1, 1: 1, 2: 3}
    assert bk.transactions(rows, layout="baskets").item_counts() == {0: 3, 1: 3}
    assert len(bk.transactions([[0, 1], [1, 0], [0, 1]])) == 3
