import json
import shlex
from pathlib import Path

import polars as pl
import pytest

import basketry as bk
from basketry.cli.process import run

SALES = "sales.csv --basket order --item product"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stores = {"north": ["tea", "jam"], "south": ["bread", "milk"]}
    lines = [(f"{s}{n}", item, s) for n in range(20) for s in stores for item in stores[s]]
    pl.DataFrame(lines, ["order", "product", "store"], orient="row").write_csv("sales.csv")
    people = [(age, "Win CASH!" if age < 30 else "lunch", age < 30) for age in range(10, 50)]
    pl.DataFrame(people, ["age", "text", "young"], orient="row").write_csv("people.csv")


@pytest.fixture
def rows(capsys):
    def call(line, *names):
        capsys.readouterr()
        assert run([*shlex.split(line), "--format", "jsonl"]) == 0
        out, call.messages = capsys.readouterr()
        return [tuple(json.loads(row)[name] for name in names) for row in out.splitlines()]

    return call


def test_recommend(rows, capsys):
    assert run(f"recommend {SALES} --save m.parquet".split()) == 0
    assert capsys.readouterr().out == ""
    for source in (SALES, "--model m.parquet"):
        found = rows(f"recommend {source} --to tea --to tee -k 2", "lhs", "rhs")
        assert found == [(["tea"], ["jam"]), ([], ["bread"])]
        assert "'tee' is not a known item" in rows.messages
    found = rows(f"recommend {SALES} --model m.parquet -k 1", "basket", "rhs")
    assert (len(found), found[:2]) == (40, [(["north0"], ["bread"]), (["south0"], ["jam"])])
    assert run(f"recommend {SALES} --evaluate -k 1 --holdout 0.5".split()) == 0
    assert "Hit rate at 1: 100.0%" in capsys.readouterr().out


@pytest.mark.parametrize("flags", ["--columns AGE", "--tokens text", "--min-support true=0.5"])
def test_classify(rows, flags):
    assert len(rows(f"classify people.csv --target young --save m.parquet {flags}", "lhs")) == 2
    Path("new.csv").write_text(
        'young,text,age\ntrue,"cash, win",12\n\nfalse,lunch,80\ntrue,lunch,81\n'
    )
    found = rows("classify new.csv --model m.parquet", "row", "rhs")
    assert found == [(0, ["true"]), (2, ["false"]), (3, ["false"])]
    assert "66.7% of the 3 rows" in rows.messages


def test_models_pass_between_the_command_and_python(rows):
    people = pl.read_csv("people.csv")
    rows("classify people.csv --target young --columns age --save m.parquet")
    assert bk.RuleClassifier.load("m.parquet").predict(people[:1, ["age"]]).tolist() == ["true"]
    bk.RuleClassifier().fit(people[["age"]], people["young"]).save("m.parquet")
    assert rows("classify people.csv --model m.parquet", "rhs")[0] == (["True"],)


def test_contrast(rows):
    found = rows(f"contrast {SALES} --by store --where \"'tea' in items\"", "items", "segment")
    assert found == [(["tea"], ["store=north"])]


def test_cube(rows):
    line = "cube people.csv --dimensions young --measure age --min-count 20"
    assert rows(f"{line} --sort avg", "items", "avg") == [
        (["young=false"], 39.5),
        ([], 29.5),
        (["young=true"], 19.5),
    ]
    found = rows(f"{line} --ratio 2 --relations sibling --where 'avg < 20'", "rhs", "ratio")
    assert found == [(["young=false"], 39.5 / 19.5)]


def test_show_keeps_the_order_of_a_rule_list_and_ranks_gradients(rows, capsys):
    assert (
        run(
            [
                "cube",
                "people.csv",
                "--measure",
                "age",
                "--min-count",
                "20",
                "--ratio",
                "1.1",
                "-o",
                "g.parquet",
            ]
        )
        == 0
    )
    assert rows("show g.parquet --top 1", "ratio") == [(39.5 / 19.5,)]
    bk.RuleClassifier().fit([{"a"}] * 5 + [{"b"}] * 9 + [set()] * 9, [0] * 5 + [1] * 18).save("m")
    assert run(["show", "m", "--show", "1"]) == 0
    out = capsys.readouterr().out
    assert "(--max-length 3)" in out
    assert "These are the first 1 of 3. " in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("recommend --to tea", "Give a file"),
        (f"recommend {SALES} --save sales.csv", "named twice"),
        (f"recommend {SALES} --model m --min-count 2", "--min-count is for learning"),
        (f"recommend {SALES} --seed 1", "Add --evaluate"),
        (f"recommend {SALES} --evaluate --to tea", "only its figures"),
        ("classify people.csv", "--target"),
        ("classify people.csv --target young --columns young", "other columns"),
        ("classify people.csv --target young --min-support lots", "--min-support takes"),
        ("classify people.csv --model people.parquet", "Cannot read"),
        ("cube people.csv --by count", "Add --ratio"),
        (f"contrast {SALES} --by shop", "no column 'shop'"),
    ],
)
def test_mistakes(line, message, capsys):
    assert run(line.split()) == 1
    assert message in capsys.readouterr().err
