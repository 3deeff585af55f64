import ast
import math
import random
import re
from collections import defaultdict
from fractions import Fraction
from itertools import permutations, product

import polars as pl
import pytest

import basketry as bk

SALES = pl.DataFrame(
    {"city": ["Oslo", "Oslo", "Rome", None], "year": [1, 2, 1, 1], "amount": [1, 2, 8, None]}
)


def random_table(seed):
    rng = random.Random(seed)
    size, amounts = rng.choice([1, 7, 64, 90]), [None, -1, 0, 1, 2, 3, 6, 12]
    choices = {"a": ["x", "y", None], "b": [1, 2, 3], "c": ["x", "z"][: 1 + seed % 2], "m": amounts}
    columns = {name: rng.choices(values, k=size) for name, values in choices.items()}
    return pl.DataFrame(
        columns, schema={"a": pl.String, "b": pl.Int8, "c": pl.String, "m": pl.Int64}
    )


def naive_cells(table, min_count):
    """The measure's values in each cell, which has a value or '*' for each dimension."""
    cells = defaultdict(list)
    for *values, amount in table.rows():
        for cell in product(*([value and str(value), "*"] for value in values)):
            cells[cell].append(amount)
    return {cell: amounts for cell, amounts in cells.items() if len(amounts) >= min_count}


def figures(amounts):
    known = [amount for amount in amounts if amount is not None]
    return len(amounts), sum(known), Fraction(sum(known), len(known)) if known else None


def labels(cell):
    named = zip("abc", cell, strict=True)
    return tuple(f"{n}={v}" if v else f"{n} is missing" for n, v in named if v != "*")


@pytest.mark.kernels
@pytest.mark.parametrize("kind", ["all", "closed"])
@pytest.mark.parametrize("seed", range(12))
def test_cells_are_those_of_grouping_by_hand(seed, kind):
    table, min_count = random_table(seed), 1 + seed % 3
    cells = naive_cells(table, min_count)

    def is_closed(cell):
        narrower = (other for other in cells if set(labels(cell)) < set(labels(other)))
        return all(len(cells[other]) < len(cells[cell]) for other in narrower)

    expected = [
        (*cell, count, total, None if avg is None else float(avg))
        for cell, (count, total, avg) in zip(cells, map(figures, cells.values()), strict=True)
        if kind == "all" or is_closed(cell)
    ]
    found = bk.cube(table, measure="m", min_count=min_count, kind=kind).to_table()
    assert sorted(found.drop("support").fill_nan(None).rows(), key=str) == sorted(expected, key=str)


@pytest.mark.parametrize("seed", range(18))
def test_gradients_are_those_of_comparing_all_cells(seed):
    table, by = random_table(seed), ("count", "sum", "avg")[seed % 3]
    relations = [["parent", "sibling", "child"], ["child"], ["parent", "sibling"]][seed // 3 % 3]
    least = 3 * (seed % 2)
    cells = {cell: figures(amounts) for cell, amounts in naive_cells(table, 1).items()}
    expected = []
    for one, other in permutations(cells, 2):
        a, b = cells[one][seed % 3], cells[other][seed % 3]
        if sum(x != y for x, y in zip(one, other, strict=True)) != 1 or cells[one][0] < least:
            continue
        if by != "count" and None in (cells[one][2], cells[other][2]):
            continue
        relation = ("sibling", "parent", "child")[other.count("*") - one.count("*")]
        steep = a * b < 0 or (a != b and max(abs(a), abs(b)) >= 2 * min(abs(a), abs(b)))
        if steep and relation in relations:
            expected.append((labels(one), labels(other), relation, float(a), float(b)))
    found = bk.cube(table, measure="m", min_count=1).gradients(
        2, by=by, relations=relations, where=f"count >= {least}" if least else None
    )
    rows = found.to_polars().select("lhs", "rhs", "relation", "lhs_value", "rhs_value").rows()
    assert sorted((tuple(a), tuple(b), *rest) for a, b, *rest in rows) == sorted(expected)


def test_a_file_keeps_rows_with_gaps_and_drops_blank_ones(tmp_path):
    text = 'Report;;\n\nCity;Note;Amount\nOslo;a;1,5\n;b;\n;;\n\nOslo;c;"1.000,25"\n007;d;NA\n'
    (path := tmp_path / "sales.csv").write_text(text)
    found = bk.cube(path, "city", measure="amount", min_count=1).sort("items").to_table()
    assert set(found.select("City", "count", "sum").rows()) == {
        ("*", 4, 1001.75),
        ("Oslo", 2, 1001.75),
        ("007", 1, 0),
        (None, 1, 0),
    }


def test_a_row_of_totals_is_refused_with_a_way_to_leave_it_out(tmp_path):
    (path := tmp_path / "sales.csv").write_text("Ship to,kind,n\nOslo,a,1\n,a,2\nTotal,,3\n")
    with pytest.raises(bk.BasketryError, match="row of totals") as refusal:
        bk.cube(path, "kind", measure="n")
    rows = ast.literal_eval(re.search("rows=(.*), or move", str(refusal.value))[1])
    assert bk.cube(path, "kind", measure="n", rows=rows)["sum"].to_list() == [3, 3]


def test_limits_bins_rows_and_where():
    def cells(*names, **options):
        return {tuple(items) for items in bk.cube(SALES, *names, min_count=1, **options)["items"]}

    assert cells("amount", bins={"amount": [2]}, rows="year = 1") == {
        (),
        ("amount=(-inf, 2)",),
        ("amount=[2, inf)",),
        ("amount is missing",),
    }
    steep = {("city=Rome",), ("year=1",)}
    assert cells(measure="amount", max_length=1, where="avg > 4 and sum >= 8") == steep
    assert cells(["city", "year"], where="count >= 3") == {(), ("year=1",)}


def test_without_a_threshold_the_cells_are_the_largest():
    found = bk.cube({"n": [*range(200), 7]})
    assert (len(found), found["count"][:2].to_list()) == (101, [201, 2])
    assert "No threshold" in found.notes[0]


def test_large_integers_do_not_wrap():
    exact = bk.cube({"a": [1, 1], "m": [2**53, 1]}, measure="m", min_count=1)
    assert exact["sum"].to_list() == [2**53 + 1] * 2
    huge = bk.cube({"a": [1, 1], "m": [2**62, 2**62]}, measure="m", min_count=1)
    assert huge["sum"].to_list() == [2.0**63] * 2


def test_a_saved_cube_has_the_same_table_and_gradients(tmp_path):
    found, path = bk.cube(SALES, measure="amount", min_count=1), tmp_path / "cube.parquet"
    found.write(path)
    loaded = bk.load(path)
    assert loaded.to_table().equals(found.to_table())
    loaded.gradients(3).write(path)
    assert list(bk.load(path).sort("relation")) == list(found.gradients(3).sort("relation")) != []
    assert "(all rows)" in repr(found)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bk.cube(SALES, "town"), "no column 'town'"),
        (lambda: bk.cube(SALES, ["city", "CITY"]), "different columns"),
        (lambda: bk.cube(SALES, "year", measure="city"), "not a number"),
        (lambda: bk.cube(SALES, kind="maximal"), "kind must be"),
        (lambda: bk.cube(SALES, rows="year = 9"), "no rows that meet"),
        (lambda: bk.cube(SALES, basket="city"), "does not apply"),
        (lambda: bk.cube(SALES, mesure="amount"), "no option 'mesure'"),
        (lambda: bk.cube([[1, 2]]), "Expected a table"),
        (lambda: bk.cube({"a": [1], "m": [math.inf]}, measure="m"), "no sum"),
        (lambda: bk.cube({"a": ["b=c"], "a=b": ["c"]}), "Rename one"),
        (lambda: bk.cube({"a": ["*"]}).to_table(), "any_value"),
        (lambda: bk.cube(SALES).gradients(0.5), "1 or more"),
        (lambda: bk.cube(SALES).gradients(by="avg"), "one of 'count'"),
        (lambda: bk.cube(SALES, kind="closed").gradients(), "closed cube"),
        (
            lambda: bk.cube({"n": range(2000)}, min_count=1).gradients(1, memory_limit=10**6),
            "fewer",
        ),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(bk.BasketryError, match=message):
        call()


def test_without_a_threshold_the_largest_are_picked_after_where():
    table = {"n": [*range(9000), *range(8500), 8999], "m": [0] * 8000 + [2] * 1000 + [0] * 8501}
    for where, size in (
        ("avg >= 1", 100),
        ("avg > 1", 100),
        ("'n=8700' in items", 1),
        ("sum >= 0", 101),
    ):
        found = bk.cube(table, measure="m", where=where)
        complete = bk.cube(table, measure="m", min_count=1).filter(where).sort("count", "items")
        assert (len(found), list(found)) == (size, list(complete.head(size)))
    assert "Only the largest" in found.gradients().notes[0]


@pytest.mark.kernels
def test_rows_that_differ_in_only_the_first_of_many_dimensions_stay_apart():
    table = {"first": ["x", "y", "x", "x"]} | {f"d{at}": list("aabc") for at in range(40)}
    cells = bk.cube(table, min_count=1, max_length=1)
    counts = {tuple(cell["items"]): cell["count"] for cell in cells}
    assert (counts["first=x",], counts["first=y",], counts["d39=a",]) == (3, 1, 2)


def test_nan_in_a_measure_is_a_gap():
    table = pl.DataFrame({"city": ["Oslo"] * 3, "amount": [1.5, math.nan, None]})
    assert bk.cube(table, measure="amount")["avg"].to_list() == [1.5, 1.5]


def test_numbers_for_names_are_refused():
    with pytest.raises(bk.BasketryError, match="relations"):
        bk.cube(SALES).gradients(relations=5)
    with pytest.raises(bk.BasketryError, match="any_value"):
        bk.cube(SALES).to_table(5)
