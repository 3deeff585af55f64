"""The synthetic shop holds what it says it holds."""

from itertools import combinations

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import basketry as bk
from basketry.cli.process import run
from tests import oracle


@pytest.fixture(scope="module")
def sales():
    return bk.example.sales()


def baskets_of(sales, column="product"):
    return [set(items) for items in sales.group_by("basket").agg(column)[column].to_list()]


def lift(baskets, a, b):
    both, with_a, with_b = (oracle.count(baskets, items) for items in ([a, b], [a], [b]))
    return both * len(baskets) / (with_a * with_b)


def test_the_seed_decides_the_sales(sales):
    assert_frame_equal(sales, bk.example.sales(seed=0))
    assert not sales.equals(bk.example.sales(seed=1))


@pytest.mark.parametrize("baskets", [1, 2, 17, 1000])
def test_each_basket_is_one_visit_with_each_product_once(baskets):
    sales = bk.example.sales(baskets)
    assert sales["basket"].n_unique() == baskets
    assert sales.n_unique(["basket", "date", "customer", "store", "region"]) == baskets
    assert sales.n_unique(["basket", "product"]) == len(sales)
    assert sales["date"].is_sorted()
    assert sales["quantity"].min() >= 1


def test_the_catalogue_is_a_tree_with_a_few_losses(sales):
    products = bk.example.products()
    assert sorted(products["product"]) == sorted(set(sales["product"]))
    assert products.n_unique(["department", "category"]) == products["category"].n_unique()
    assert 0 < (products["profit"] < 0).sum() < 10


def test_planted_products_go_together_and_others_do_not(sales):
    baskets = baskets_of(sales)
    for bundle in bk.example.TOGETHER:
        assert all(lift(baskets, a, b) > 3 for a, b in combinations(bundle.items, 2))
    assert 0.8 < lift(baskets, "bananas", "whole milk") < 1.2


def test_planted_categories_go_together(sales):
    baskets = baskets_of(sales.join(bk.example.products(), on="product"), "category")
    for bundle in bk.example.CATEGORIES_TOGETHER:
        assert lift(baskets, *bundle.items) > 3


def test_regional_bundles_stay_in_their_region(sales):
    for bundle in bk.example.REGIONAL:
        inside = pl.col("region") == bundle.region
        assert oracle.count(baskets_of(sales.filter(inside)), bundle.items) > 100
        assert oracle.count(baskets_of(sales.filter(~inside)), bundle.items) < 5


def test_follow_ups_come_on_the_next_day_at_the_shop(sales):
    days = sales.group_by("customer", "date").agg("product").sort("date")
    days = days.with_columns(next=pl.col("product").shift(-1).over("customer")).drop_nulls()
    for first, then, chance in bk.example.FOLLOW_UPS:
        after = days.filter(pl.col("product").list.contains(first))["next"]
        assert after.list.contains(then).mean() == pytest.approx(chance, abs=0.1)


def test_written_files_read_back(tmp_path):
    folder = bk.example.write(tmp_path / "new" / "shop", 50)
    assert bk.example.write(folder, 50) == folder
    written = pl.read_csv(folder / "sales.csv", try_parse_dates=True)
    assert_frame_equal(written, bk.example.sales(50))
    assert_frame_equal(pl.read_csv(folder / "products.csv"), bk.example.products())


def test_other_files_are_never_replaced(tmp_path):
    real = tmp_path / "products.csv"
    real.write_text("mine")
    with pytest.raises(bk.BasketryError, match="already exists"):
        bk.example.write(tmp_path, 50)
    with pytest.raises(bk.BasketryError, match="Cannot write"):
        bk.example.write(real, 50)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_command_writes_the_shop(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run(["example", "--baskets", "30", "--seed", "2"]) == 0
    assert "synthetic" in capsys.readouterr().err
    written = pl.read_csv("shop/sales.csv", try_parse_dates=True)
    assert_frame_equal(written, bk.example.sales(30, seed=2))
    assert run(["example", "other", "--baskets", "0"]) == 1
    assert "at least 1" in capsys.readouterr().err
