"""The `where` language, through `.filter` on results that hold every set or split of some items."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest

import basketry as bk
from basketry.engine.columns import Ragged
from basketry.results.itemsets import Itemsets
from basketry.results.rules import Rules
from tests import oracle, where_oracle
from tests.where_oracle import RandomWhere


def lists(sets):
    codes = np.array([code for items in sets for code in sorted(items)], np.uint8)
    return Ragged.from_lengths(np.array([len(items) for items in sets], np.int64), codes)


def every_set(labels, **attributes):
    codes = range(len(labels))
    sets = [chosen for size in codes for chosen in combinations(codes, size + 1)]
    chunk = {"items": lists(sets), "count": np.array([10 - len(items) for items in sets])}
    return Itemsets(chunk, pl.Series(labels), 10, attributes=pl.DataFrame(attributes, strict=False))


def frame_of(where):
    columns = {name: list(map(of.get, where.items)) for name, of in where.attributes.items()}
    return pl.DataFrame(columns, strict=False)


def kept(result, where):
    return {"".join(items) for items in result.filter(where)["items"]}


SHOP = every_set(
    ["chips", "cola", "milk"], price=[1, 2, 3], type=["snacks", "sodas", "dairy"], cost=[1, 0, 1]
)
ABC = every_set(
    list("abc"),
    **{"Unit Price": [0.1, 0.2, 0.3], "größe": [1, 2, 4], "class": ["x", "é", "x"]},
    count=[5, 6, 7],
    cost=[0, 1, 2],
)


@pytest.mark.kernels
@pytest.mark.parametrize("block", range(4))
def test_random_conditions_on_itemsets(block):
    everything = every_set(list(range(6)))
    rows = everything.to_polars().select("items", "count").rows()
    for seed in range(block * 100, block * 100 + 100):
        where = RandomWhere(seed, 6)
        result = Itemsets(everything.chunk, everything.labels, 10, attributes=frame_of(where))
        expected = [items for items, n in rows if where.holds(where_oracle.itemset(items, n, 10))]
        assert result.filter(where.text)["items"].to_list() == expected, where.text


@pytest.mark.kernels
@pytest.mark.parametrize("block", range(3))
def test_random_conditions_on_rules(block):
    table = oracle.rules([[0, 1, 2, 3, 4], [0, 1, 2], [1, 2, 4], [0, 3], [2, 3, 4]] * 2, 1)
    both, lhs, rhs, _ = np.array(list(table.values())).T
    sides = {name: lists([key[i] for key in table]) for i, name in enumerate(["lhs", "rhs"])}
    chunk = {**sides, "count": both, "lhs_count": lhs, "rhs_count": rhs}
    for seed in range(block * 80, block * 80 + 80):
        where = RandomWhere(seed, 5, ("lhs", "rhs", "items"), ("count", "confidence", "lift"))
        result = Rules(chunk, pl.Series(range(5)), 10, attributes=frame_of(where))
        found = result.filter(where.text).to_polars().select("lhs", "rhs").rows()
        expected = [key for key, n in table.items() if where.holds(where_oracle.rule(*key, n))]
        assert [tuple(map(frozenset, row)) for row in found] == expected, where.text


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("sum(`Unit Price`) <= 0.3", "a b c ab"),
        ("SUM(unit_price) == 0.3 AND NOT 'c' IN Items", "ab"),
        ("avg(unit_price) == 0.15", "ab"),
        ("3 * avg(größe) == 7", "abc"),
        ("'é' in class and\n  größe < 4", "b ab"),
        ("1 < größe < 4", "b"),
        ("größe < 2 or größe > 2", "a c"),
        ("all(größe < 2 or größe > 2)", "a c ac"),
        ("any(größe > 1 and not class == 'é') and count(items) < 3", "c ac bc"),
        ("class == 'x'", "a c ac"),
        ("class not in {'x'}", "b"),
        ("items == {'a', 'b'}", "ab"),
        ("items in ['a', 'b']", "a b ab"),
        ("0.3 in unit_price and len(set(class)) == 1", "c ac"),
        ("sum(größe - cost) == 3", "ac bc"),
        ("größe / cost >= 2", "b c bc"),
        ("sum(größe / cost) <= 2", "b c"),
        ("sum(größe) / sum(cost) > 2", "ab ac abc"),
        ("größe <= 1.5 * avg(größe)", "a b c ab bc"),
        ("(count >= 9) & (sum(count) > 5)", "b c"),
        ("`count` > 5 and support == 0.8", "bc"),
        ("matches(items, 'a', '*')", "ab ac"),
        ("matches(class, 'x', 'x', '...')", "ac abc"),
        ("{'a'}.issubset(items) and set(items) & {'b'} == set()", "a ac"),
        ("sum(größe) * 1e30 > 6e30", "abc"),
        ("support * 1e200 * 1e200 < 1", ""),
        ("1 < 2 and count(items) == 3", "abc"),
    ],
)
def test_meaning(where, expected):
    assert kept(ABC, where) == set(expected.split())


def test_huge_values_do_not_overflow():
    result = every_set(list("abc"), size=[2**61, 2**61, 2**61 + 1], mass=[1e30, 2e30, 4e30])
    assert kept(result, f"sum(size) == {3 * 2**61 + 1}") == {"abc"}
    assert kept(result, f"median(size) > {2**61}") == {"c", "ac", "bc"}
    assert kept(result, "sum(mass) == 3e30") == {"ab"}
    assert kept(result, "1e40 + size > 1e40 and 1e-30 / mass < 3e-61") == {"c"}


def test_long_lists():
    values = np.random.default_rng(1).permutation(201)
    chunk = {"items": lists([range(201), range(200)]), "count": np.array([1, 2])}
    result = Itemsets(chunk, pl.Series(range(201)), 2, attributes=pl.DataFrame({"v": values}))
    assert 1 in result.filter("median(v) == 100")["count"]
    assert 2 in result.filter(f"median(v) == {np.median(values[:200])}")["count"]
    assert result.filter(f"{set(range(150, 201))} <= set(items)")["count"].to_list() == [1]


def test_an_item_without_a_value_fails_even_under_not():
    result = every_set(list("abc"), price=[1.0, None, float("nan")], size=[1, 2, 3])
    assert kept(result, "not sum(price) > 5 or size > 0") == {"a"}
    assert "2 items have no value for price" in result.filter("price > 0").notes[0]
    assert len(result.filter("size > 0")) == 7


def test_a_value_that_no_item_has_matches_nothing_and_is_noted():
    result = SHOP.filter("'caviar' not in items")
    assert len(result) == len(SHOP)
    assert "'caviar'" in result.notes[0]


@pytest.mark.parametrize(
    ("where", "spot", "message"),
    [
        ("sum(prise) < 5", "prise", "Did you mean price?"),
        ("price < 5 and suport > 0.1", "suport", "Did you mean support?"),
        ("summ(price) < 5", "summ", "Did you mean sum?"),
        ("'Milk' in items", "'Milk' in items", "Did you mean 'milk'?"),
        ("'snack' not in type", "'snack' not in type", "Did you mean 'snacks'?"),
        ("milk in items", "milk", "goes in quotes"),
        ("count(type) > 1", "count(type)", "distinct(type)"),
        ("sum(type) > 1", "sum(type)", "numeric attribute"),
        ("sum('price') > 1", "sum('price')", "`price`"),
        ("type < 5", "type < 5", "==, != and in"),
        ("price == '1'", "price == '1'", "is text"),
        ("sum(price) = 5", "=", "write =="),
        ("support > 5%", "%", "0.05"),
        ("price < 5 # and more", "#", "no meaning"),
        ("'milk in items", "'", "never closed"),
        ("sum(unit price) < 5", "u", "backticks"),
        ("sum(price < 5", "(", "never closed"),
        ("sum(price)", "sum(price)", "not a condition"),
        ("'é' in lhs", "lhs", "only rules and pairs"),
        ("sum(price) / 0 > 1", "sum(price) / 0", "divides by zero"),
        ("price < 1e999999999", "1e999999999", "digits"),
        ("price < 9 ** 9", "9 ** 9", "operators"),
        ("__import__('os').getcwd()", "getcwd", "no function"),
        ("items.__class__", "items", "only lhs and rhs"),
        ("[x for x in items]", "x", "two names"),
        ("min(price, cost) > 1", "min(price, cost)", "one list"),
    ],
)
def test_a_mistake_is_pointed_at(where, spot, message):
    with pytest.raises(bk.BasketryError) as caught:
        SHOP.filter(where)
    problem, line, marks = str(caught.value).split("\n")
    assert message in problem
    assert line[marks.index("^") : len(marks)] == spot


@pytest.mark.parametrize(
    "where",
    [
        "(" * 5000 + "price < 1" + ")" * 5000,
        "not " * 20_000 + "price < 1",
        "1" + " + 1" * 20_000 + " > 0",
        "-" * 60 + "1 < price",
        "price < 1 and " * 100_000 + "price < 1",
        "",
        None,
    ],
    ids=["brackets", "nots", "sums", "signs", "length", "empty", "none"],
)
def test_absurd_text_is_refused(where):
    with pytest.raises(bk.BasketryError, match=r"nested|limit|must be a condition"):
        SHOP.filter(where)
