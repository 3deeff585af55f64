"""What all results share works on every kind of result."""

import polars as pl
import pytest

import basketry as bk
from basketry.cli.process import run

SALES = bk.example.sales(1500)
LONG = {"basket": "basket", "item": "product"}


def shop():
    groups = {"attributes": bk.example.products(), "taxonomy": ["department"]}
    return bk.transactions(SALES, **LONG, **groups, customer="customer", time="date")


def cube():
    return bk.cube(SALES, ["region", "product"], measure="price", min_count=40)


def contrasts():
    numbered = SALES.with_columns(pl.col("product").rank("dense"))
    return bk.contrast(numbered, **LONG, by="region", significance=0.2, correction="none")


KINDS = {
    "itemsets": (lambda: bk.itemsets(shop(), min_count=30), "count"),
    "rules": (lambda: bk.rules(shop(), min_count=20), "lift"),
    "default rules": (lambda: bk.rules(shop()), None),
    "negative rules": (
        lambda: bk.rules(shop(), min_count=150, max_length=2, negative=True),
        "fisher_p_negative",
    ),
    "pairs": (
        lambda: bk.pairs(shop(), min_count=150, where="count(lhs) <= count(rhs)"),
        "lhs_count",
    ),
    "across levels": (lambda: bk.rules(shop(), min_count=300, levels="cross"), "lift"),
    "sequences": (lambda: bk.sequences(shop(), min_count=60, max_length=2), "count"),
    "sequence rules": (lambda: bk.sequence_rules(shop(), min_count=60, max_length=2), "lift"),
    "cells": (cube, "count"),
    "gradients": (lambda: cube().gradients(1.5), "ratio"),
    "contrasts": (contrasts, None),
    "recommendations": (lambda: bk.Recommender().fit(shop()).explain([["gin"], ["milk"]]), None),
}


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    """A result, and the column by which the command ranks it."""
    mine, best_by = KINDS[request.param]
    result = mine()
    assert len(result) > 3
    return result, best_by


def test_best_is_the_head_of_the_sorted_rows(kind):
    result, _ = kind
    for by in [(), *zip(result.columns)]:
        assert result.best(3, *by).to_polars().equals(result.sort(*by).head(3).to_polars())


def test_rows_and_frames_agree(kind):
    result, _ = kind
    frame = result.to_polars()
    for rows in (list(result), result.to_pandas().to_dict("records")):
        assert pl.DataFrame(rows, frame.schema).equals(frame)


@pytest.mark.parametrize("n_rows", [0, 3])
def test_a_loaded_result_can_be_written_again(kind, n_rows, tmp_path):
    result = kind[0].head(n_rows)
    for _ in range(2):
        result.write(tmp_path / "r.parquet")
        result = bk.load(tmp_path / "r.parquet")
    assert result.to_polars().equals(kind[0].head(n_rows).to_polars())
    for ending, read in (("csv", pl.read_csv), ("xlsx", pl.read_excel)):
        result.write(tmp_path / f"r.{ending}")
        assert read(tmp_path / f"r.{ending}").shape == (n_rows, len(result.columns))


def test_the_command_shows_the_best_of_a_saved_result(kind, tmp_path):
    result, best_by = kind
    saved, top = str(tmp_path / "all.parquet"), str(tmp_path / "top.parquet")
    result.write(saved)
    assert run(["show", saved, "--show", "2"]) == run(["show", saved, "--top", "3", "-o", top]) == 0
    if best_by is None:
        assert bk.load(top).to_polars().equals(result.head(3).to_polars())
    else:
        assert bk.load(top)[best_by].equals(result.sort(best_by)[best_by].head(3))


def test_p_values_of_contrasts_rise():
    found = contrasts()
    assert found.sort("p_corrected")["p_corrected"].is_sorted()
    assert found["p_corrected"].n_unique() > 1
