"""The flags for taxonomies and for thresholds that differ."""

from pathlib import Path

import pytest

import basketry as bk
from basketry.cli.process import run

PRODUCTS = ["--attributes", "products.csv"]
AISLES = [*PRODUCTS, "--taxonomy", "floor,aisle"]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("baskets.txt").write_text("tea jam pot\ncola jam\ntea pot\ntea jam\ncola\n")
    Path("products.csv").write_text(
        "item,floor,aisle,brand,price\n"
        "tea,food,drinks,A,2\ncola,food,drinks,B,1\njam,food,spreads,A,3\npot,home,china,B,9\n"
    )
    Path("tree.csv").write_text("child,parent\ntea,drinks\ncola,drinks\n")


@pytest.mark.parametrize(
    ("verb", "flags", "taxonomy", "keywords"),
    [
        (
            "itemsets",
            [*AISLES, "--levels", "each", "--min-count", "4,3,2", "--passage", "2,0.7"],
            ["floor", "aisle"],
            {"levels": "each", "min_count": [4, 3, 2], "passage": [2, 0.7]},
        ),
        (
            "itemsets",
            [*AISLES, "--taxonomy", "brand", "--levels", "cross", "--min-support", "0.4"],
            [["floor", "aisle"], ["brand"]],
            {"levels": "cross", "min_support": 0.4},
        ),
        (
            "itemsets",
            [*PRODUCTS, "--min-count", "3", "--min-count", "price >= 9=1"],
            None,
            {"min_count": {"price >= 9": 1, "*": 3}},
        ),
        (
            "rules",
            "--taxonomy tree.csv --levels cross --min-count 1 --min-confidence 0.6,0.3 "
            "--min-interest 1.1 --keep-below",
            "tree.csv",
            {"levels": "cross", "min_count": 1, "min_confidence": [0.6, 0.3]}
            | {"min_interest": 1.1, "keep_below": True},
        ),
    ],
)
def test_flags_mean_what_the_keywords_do(verb, flags, taxonomy, keywords):
    flags = flags.split() if isinstance(flags, str) else flags
    assert run([verb, "baskets.txt", *flags, "-o", "found.parquet"]) == 0
    tx = bk.transactions("baskets.txt", attributes="products.csv", taxonomy=taxonomy)
    expected = getattr(bk, verb)(tx, **keywords)
    assert len(expected) > 1
    assert bk.load("found.parquet").to_polars().equals(expected.to_polars())


def test_count_takes_levels(capsys):
    assert run(["count", "baskets.txt", *AISLES, "--levels", "each", "--min-count", "5"]) == 0
    assert capsys.readouterr().out == "2\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--min-count", "3,x"], "--min-count must be a number, got 'x'"),
        (["--min-count", "3,2", "--min-count", "tea=1"], "one number for all others"),
        (["--min-count", "tea=1"], "No support is given for"),
        (["--levels", "each"], "needs a taxonomy"),
    ],
)
def test_mistakes_are_named(capsys, flags, message):
    assert run(["itemsets", "baskets.txt", *flags]) == 1
    assert message in capsys.readouterr().err
