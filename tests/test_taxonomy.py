"""Reading taxonomies, and seeing baskets on one level."""

import numpy as np
import polars as pl
import pytest

import basketry as bk

CLOTHES = {
    "jacket": "outerwear",
    "ski pants": "outerwear",
    "outerwear": "clothes",
    "shirt": "clothes",
    "boots": "footwear",
}
BASKETS = [["jacket", "ski pants", "boots"], ["shirt", "gum"], ["jacket"], []]
PRODUCTS = pl.DataFrame(
    [
        ("tea", "Drinks", "Other", "Acme"),
        ("cola", "Drinks", "Drinks", "Zip"),
        ("ham", "Meat", "Other", "Acme"),
        ("Meat", "Meat", None, None),
        ("unsold", "Toys", "Dolls", "Acme"),
    ],
    schema=["item", "department", "category", "brand"],
    orient="row",
)
SALES = [["tea", "cola"], ["ham", "Meat", "tea"], ["gum"]]


def parents_in(tx):
    return {label: up for label, _, up in tx.taxonomy.to_polars().rows()}


def test_uneven_depth_and_absent_items_are_kept_on_every_level():
    tx = bk.transactions(BASKETS, taxonomy=CLOTHES)
    assert tx.at_level(1).item_counts() == {"clothes": 3, "footwear": 1, "gum": 1}
    assert tx.at_level("level2").item_counts() == {"outerwear": 2, "shirt": 1, "boots": 1, "gum": 1}
    assert tx.at_level(3).item_counts() == tx.at_level("item").item_counts() == tx.item_counts()
    assert tx.at_level(2).at_level(1).item_counts() == tx.at_level(1).item_counts()
    assert "items with no group: 1 (kept)" in repr(tx.summary())


def test_a_table_a_file_and_a_dict_agree(tmp_path):
    table = pl.DataFrame({"parent": CLOTHES.values(), "child": CLOTHES.keys()})
    table.write_csv(path := tmp_path / "tree.csv")
    expected = parents_in(bk.transactions(BASKETS, taxonomy=CLOTHES))
    assert expected["jacket"] == ["outerwear"]
    for source in (table, path, str(path), table.to_pandas()):
        assert parents_in(bk.transactions(BASKETS, taxonomy=source)) == expected


def test_a_file_without_a_header_does_not_lose_its_first_row(tmp_path):
    (path := tmp_path / "tree.csv").write_text("shirt,clothes\nboots,footwear\n")
    with pytest.raises(bk.BasketryError, match="Put a header above it"):
        bk.transactions(BASKETS, taxonomy=path)
    path.write_text("product,group\nshirt,clothes\n")
    assert parents_in(bk.transactions(BASKETS, taxonomy=path))["shirt"] == ["clothes"]


def test_a_node_is_its_whole_path_and_has_the_shortest_clear_name():
    tx = bk.transactions(SALES, attributes=PRODUCTS, taxonomy=["Department", "category"])
    assert parents_in(tx) == {
        "Drinks": [],
        "Drinks > Drinks": ["Drinks"],
        "Drinks > Other": ["Drinks"],
        "Meat (department)": [],
        "Meat > Other": ["Meat (department)"],
        "cola": ["Drinks > Drinks"],
        "tea": ["Drinks > Other"],
        "ham": ["Meat > Other"],
        "Meat": ["Meat (department)"],
        "gum": [],
    }
    assert tx.taxonomy.gaps() == {"group": 1, "category": 1}
    assert tx.at_level("department").item_counts() == {"Drinks": 2, "Meat": 1, "gum": 1}
    categories = tx.at_level("category")
    assert categories.labels.to_list() == [
        "Drinks",
        "Drinks > Other",
        "gum",
        "Meat",
        "Meat > Other",
    ]
    assert categories.attributes["department"].to_list() == ["Drinks"] * 2 + [None] + ["Meat"] * 2


def test_alternative_hierarchies():
    levels = [["department", "category"], ["brand"]]
    tx = bk.transactions(SALES, attributes=PRODUCTS, taxonomy=levels)
    assert parents_in(tx)["tea"] == ["Drinks > Other", "Acme"]
    assert tx.at_level("brand").item_counts() == {"Acme": 2, "Zip": 1, "Meat": 1, "gum": 1}
    both = bk.transactions(BASKETS, taxonomy=[CLOTHES, {"jacket": "Acme", "gum": "Acme"}])
    assert both.taxonomy.levels == ("level1", "level2", "level1_2", "item")
    assert both.with_ancestors().item_counts()["Acme"] == 3


def test_digit_codes():
    tx = bk.transactions([[112, 111, 211], [121]], taxonomy="digits")
    assert tx.at_level(2).item_counts() == {"11*": 1, "12*": 1, "21*": 1}
    assert tx.at_level(1).item_counts() == {"1**": 2, "2**": 1}
    wide = bk.transactions([["010203", "0103"]], taxonomy="digits:2,2")
    assert parents_in(wide)["010203"] == ["0102**"]
    assert parents_in(wide)["0103"] == ["01****"]


def test_a_level_keeps_weights_customers_and_times():
    facts = {"weight": [2, 3, 1, 4], "customer": list("abab"), "time": [4, 3, 2, 1]}
    tx = bk.transactions(BASKETS, taxonomy=CLOTHES, **facts)
    top = tx.at_level(1)
    assert (len(top), top.item_counts()["clothes"], top.time_unit) == (10, 6, "number")
    assert np.array_equal(top.customers, tx.customers)
    assert np.array_equal(top.times, tx.times)


def test_levels_can_be_columns_of_the_lines():
    lines = pl.DataFrame({"order": [1, 1, 2], "item": list("abc"), "aisle": list("xxy")})
    tx = bk.transactions(lines, basket="order", item="item", taxonomy="aisle")
    assert tx.at_level("aisle").item_counts() == {"x": 1, "y": 1}


def test_labels_do_not_part_items_from_their_groups():
    names = {1: "tea", 2: "ham"}
    coded = bk.transactions([[1, 2], [2]], taxonomy={1: 10, 2: 20})
    assert coded.at_level(1).item_counts() == {20: 2, 10: 1}
    at_once = bk.transactions([[1, 2], [2]], taxonomy={1: 10, 2: 20}, label=names)
    for tx in (at_once, bk.transactions(coded, label=names)):
        assert parents_in(tx) == {"tea": ["10"], "ham": ["20"], "10": [], "20": []}


def test_items_with_far_apart_numbers_find_their_rows():
    products = pl.DataFrame({"id": [2**31 - 1, 5, 70_000_000, 5], "aisle": list("xyyy")})
    tx = bk.transactions(
        [[70_000_000, 5, 5], [2**31 - 1, 3]], attributes=products, taxonomy="aisle"
    )
    assert tx.item_counts() == {3: 1, 5: 1, 70_000_000: 1, 2**31 - 1: 1}
    assert tx.attributes["aisle"].to_list() == [None, "y", "y", "x"]
    assert tx.taxonomy.labels.to_list() == ["3", "5", "70000000", "2147483647", "x", "y"]


def test_a_table_of_products_may_start_with_row_numbers():
    tx = bk.transactions(SALES, attributes=PRODUCTS.with_row_index(), taxonomy="brand")
    assert tx.at_level(1).item_counts()["Acme"] == 2


def test_an_item_can_be_a_group():
    tx = bk.transactions([["milk"], ["skim"], ["skim", "milk"]], taxonomy={"skim": "milk"})
    assert tx.with_ancestors().item_counts() == {"milk": 3, "skim": 2}


@pytest.mark.parametrize(
    ("taxonomy", "message"),
    [
        ({"shirt": "a", "a": "b", "b": "c", "c": "a"}, "cycle: 'a' -> 'b' -> 'c' -> 'a'"),
        ({"shirt": "shirt"}, "cycle: 'shirt' -> 'shirt'"),
        ({"shirt": ["a", "b"]}, "pass a list of them"),
        (pl.DataFrame({"child": ["gum", "gum"], "parent": ["a", "b"]}), "parents 'a', 'b'"),
        (PRODUCTS, "needs two columns"),
        ({"x": "y"}, "No item is in the taxonomy"),
        ({"gum": 0} | {n: n + 1 for n in range(63)}, "up to 64 levels"),
        (["aisle"], "not among the attributes"),
        ([{"gum": "shirt"}, {"gum": "Acme"}], "both an item and a group"),
        (7, "taxonomy must be"),
        ([], "taxonomy must be"),
    ],
)
def test_a_faulty_taxonomy_is_named(taxonomy, message):
    with pytest.raises(bk.BasketryError, match=message):
        bk.transactions(BASKETS, taxonomy=taxonomy)


def test_a_level_must_exist():
    with pytest.raises(bk.BasketryError, match="needs a taxonomy"):
        bk.transactions(BASKETS).at_level(1)
    with pytest.raises(bk.BasketryError, match="'level1', 'level2', 'level3'"):
        bk.transactions(BASKETS, taxonomy=CLOTHES).at_level(0)


def test_many_numbers_beside_names_are_in_the_order_of_few():
    names = ["0", "00", "007", "7 up", "7a", "#1", "a10", "A2", "9" * 19, "9" * 25, "2999 b", "é"]
    few = [*names, "1", "6", "7", "8", "10", "2999"]
    many = [*names, *map(str, range(2999, 0, -1))]
    ordered = bk.transactions([many]).labels.to_list()
    assert sorted(ordered) == sorted(many)
    assert [label for label in ordered if label in few] == bk.transactions([few]).labels.to_list()


def test_a_file_in_the_working_folder_does_not_hide_a_column(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "category").write_text("notes")
    tx = bk.transactions(SALES, attributes=PRODUCTS, taxonomy=["department", "category"])
    assert tx.taxonomy.levels == ("department", "category", "item")
    with pytest.raises(bk.BasketryError, match="not among the attributes"):
        bk.transactions(SALES, attributes=PRODUCTS, taxonomy="a/" + "x" * 5000)


def test_a_dict_of_parent_to_children_is_told_to_turn_around():
    with pytest.raises(bk.BasketryError, match="turn the dict around"):
        bk.transactions(BASKETS, taxonomy={"clothes": ["jacket", "shirt"]})


def test_groups_can_be_counted_and_looked_up():
    tx = bk.transactions(BASKETS, taxonomy=CLOTHES)
    assert [tx.count(own) for own in ("clothes", ["outerwear", "boots"], "hats", [])] == [
        3,
        1,
        0,
        4,
    ]
    assert tx.holding(["clothes", "gum"])["items"].to_list() == [["shirt", "gum"]]
    assert bk.transactions([[1, 3], [2]], taxonomy={1: "a", 2: "a"}).count(["a", 3]) == 1


def test_thresholds_go_by_their_keys():
    pd = pytest.importorskip("pandas")
    tx = bk.transactions([["s", "b"], ["w", "b"], ["s", "w"], ["b"]], taxonomy={"s": "M", "w": "M"})

    def found(min_count, **options):
        sets = bk.itemsets(tx, levels="each", min_count=min_count, **options)
        return sorted((row["level"], *row["items"]) for row in sets)

    expected = [(1, "M"), (1, "b"), (2, "b"), (2, "s"), (2, "w")]
    for given in ([3, 2], {2: 2, 1: 3}, pd.Series([3, 2]), pd.Series({"item": 2, "level1": 3})):
        assert found(given) == expected
    for options in ({"min_count": {3, 2}}, {"min_count": [3, 2], "passage": {1: 4}}):
        with pytest.raises(bk.BasketryError, match="a list from the top level down"):
            found(**options)


def test_numbered_items_are_not_taken_for_levels_or_rows():
    tx = bk.transactions([[5, 6], [7, 5], [5, 7]], taxonomy={5: 10, 6: 10, 7: 11})
    with pytest.raises(bk.BasketryError, match="key '1'"):
        bk.itemsets(tx, levels="each", min_count={1: 3, "*": 1})
    below = bk.rules(tx, levels="cross", min_count=1).drill_down(10, 11)
    assert sorted((*row["lhs"], *row["rhs"]) for row in below) == [(5, 7), (5, 11), (10, 7)]
