"""`basketry report` and `basketry plot`."""

from pathlib import Path

import pytest

import basketry as bk
from basketry.cli.process import run
from basketry.data.large import opening
from basketry.data.large.model import LargeFile

SALES = "data/sales.csv --basket basket --item product"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch, rules):
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    bk.example.sales(2000).write_csv("data/sales.csv")
    rules.write("rules.parquet")
    rules.write("rules.pmml")


def test_a_report_of_baskets_holds_the_default_rules():
    assert run(f"report {SALES}".split()) == 0
    tx = bk.transactions("data/sales.csv", basket="basket", item="product")
    page = Path("report.html").read_text(encoding="utf-8")
    assert page == bk.rules(tx).report().html
    assert "sales.csv" in page
    assert "data/" not in page


def test_a_report_leaves_baskets_on_disk(monkeypatch):
    monkeypatch.setattr(opening, "LARGE_BYTES", 0)
    monkeypatch.setattr(LargeFile, "bytes_to_load", 10**9)
    Path("baskets.dat").write_text("1 2\n2 3 4\n" * 1000)
    tx = bk.transactions("baskets.dat")
    page = bk.rules(tx, min_count=20, memory_limit="200MB").report()
    assert "<dd>2,000</dd>" in page.html
    assert type(tx) is LargeFile


@pytest.mark.parametrize("file", ["rules.parquet", "rules.pmml"])
def test_a_report_of_saved_rules(file, capsys):
    assert run(f"report {file} --where lift>3 --by count --max-rules 5 -o r.html".split()) == 0
    expected = bk.load(file).filter("lift>3").report(by="count", max_rules=5)
    assert Path("r.html").read_text(encoding="utf-8") == expected.html
    assert "raise --max-rules" in capsys.readouterr().err


def test_plots_of_baskets_and_of_saved_rules():
    assert run(f"plot {SALES} --top 3".split()) == 0
    assert '"3 of ' in Path("plot.html").read_text(encoding="utf-8")
    assert run(["plot", "rules.parquet", "--kind", "graph", "-o", "g.html"]) == 0
    assert "How items connect" in Path("g.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"report {SALES} -o data/sales.csv", "in .html"),
        ("report rules.parquet --min-count 5", "--min-count does not apply"),
        ("report absent.parquet", "absent.parquet"),
        (f"plot {SALES} --kind matrix", "mine first"),
        (f"plot {SALES} --where lift>1", "holds baskets"),
    ],
)
def test_mistakes(line, message, capsys):
    assert run(line.split()) == 1
    assert message in capsys.readouterr().err
