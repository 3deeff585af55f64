"""`--explain` and `basketry pairs`."""

import json
from pathlib import Path

import pytest

import basketry as bk
from basketry.cli.process import run

SHOP = ["baskets.txt", "--attributes", "prices.csv", "--min-count", "2"]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("baskets.txt").write_text("tea jam pot\ntea jam\ntea pot\n")
    Path("prices.csv").write_text("item,price\ntea,2\njam,3\npot,9\n")


@pytest.mark.parametrize(("command", "found"), [("itemsets", 3), ("rules", 2)])
def test_explain_takes_the_place_of_the_patterns(capsys, command, found):
    assert run([command, *SHOP, "--where", "max(price) < 5", "--explain"]) == 0
    out = capsys.readouterr().out
    assert out.startswith(f"{found} {command} from 3 baskets")
    assert "class:  succinct, anti-monotone\n  pushed: selects items" in out
    assert "tea" not in out


def test_explain_still_writes_the_file(capsys):
    line = ["itemsets", *SHOP, "--where", "max(price) < 5", "--explain", "-o", "sets.parquet"]
    assert run(line) == 0
    assert "pruned: 1 item" in capsys.readouterr().out
    assert len(bk.load("sets.parquet")) == 3


def test_explain_needs_a_constraint(capsys):
    assert run(["itemsets", *SHOP, "--explain"]) == 1
    assert "Give one with --where" in capsys.readouterr().err


def test_pairs(capsys):
    where = "sum(lhs.price) > 4 and max(lhs.price) < min(rhs.price)"
    assert run(["pairs", *SHOP, "--where", where, "--format", "jsonl"]) == 0
    pair = {"lhs": ["jam", "tea"], "rhs": ["pot"], "lhs_count": 2, "rhs_count": 2}
    assert json.loads(capsys.readouterr().out) == pair
