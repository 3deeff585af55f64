import inspect
import io
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest

import basketry as bk
from basketry.cli.commands import COMMANDS, application
from basketry.cli.process import run

BASKETS = [["bread", "jam"], ["bread", "jam", "tea"], ["bread", "tea"], ["milk"]]
PROGRAM = [sys.executable, "-m", "basketry"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and pipes")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [f"{number},{item}\n" for number, basket in enumerate(BASKETS) for item in basket]
    Path("sales.csv").write_text("order,product\n" + "".join(lines))
    for width in (8, 40):
        Path(f"wide{width}.txt").write_text((" ".join(map(str, range(width))) + "\n") * 2)


@pytest.fixture
def basketry(capsys):
    """Runs a command line in this process, and returns both outputs."""

    def call(line, status=0):
        line = line.replace("SALES", "sales.csv --basket order --item product")
        assert run(line.split()) == status
        return capsys.readouterr()

    return call


def csv_rows(text):
    frame = pl.read_csv(io.StringIO(text))
    return frame.with_columns(pl.col(pl.String).str.json_decode(pl.List(pl.String))).rows()


def test_a_pipe_gets_every_row_and_nothing_else(basketry):
    out, err = basketry("itemsets wide8.txt --min-count 1")
    assert len(csv_rows(out)) == 255
    assert "255 itemsets from 2 baskets" in err


def test_rules_are_the_librarys(basketry):
    out, _ = basketry("rules SALES --min-count 1 --min-confidence 0.6 --max-rhs 1 --threads 1")
    expected = bk.rules(BASKETS, min_count=1, min_confidence=0.6, max_rhs=1)
    assert sorted(csv_rows(out)) == sorted(expected.to_polars().rows()) != []


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {}),
        ("--no-diverse", {"diverse": False}),
        ("--min-count 1 --negative", {"min_count": 1, "negative": True}),
        ("--min-count 1 --prune derivable", {"min_count": 1, "prune": "derivable"}),
        ("--significance 0.6 --correction none", {"significance": 0.6, "correction": "none"}),
    ],
)
def test_selected_rules_are_the_librarys(basketry, flags, keywords):
    expected = bk.rules(BASKETS, **keywords).to_polars().rows()
    assert csv_rows(basketry(f"rules SALES {flags}").out) == expected != []


def test_a_terminal_gets_the_best_rows_and_how_to_get_the_rest(basketry, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    out, _ = basketry("itemsets wide8.txt --min-count 1")
    assert "first 20 of 255 by count" in out
    assert "-o FILE" in out
    out, _ = basketry("itemsets SALES --min-count 1 --show 1")
    assert out.splitlines()[3].split() == ["bread", "3", "0.7500"]


def test_sort_add_and_json(basketry):
    out, _ = basketry("itemsets SALES --min-count 1 --sort length --add length --format jsonl")
    first = json.loads(out.splitlines()[0])
    assert first == {"items": ["bread", "jam", "tea"], "count": 1, "support": 0.25, "length": 3}


def test_save_then_show_filter_and_convert(basketry):
    out, err = basketry("rules SALES --min-count 2 -o rules.parquet")
    assert out == ""
    assert "4 rules" in err
    assert (
        csv_rows(basketry("show rules.parquet").out) == bk.load("rules.parquet").to_polars().rows()
    )
    basketry("show rules.parquet --where confidence==1 -o sure.csv")
    assert pl.read_csv("sure.csv")["rhs"].to_list() == ['["bread"]'] * 2
    best = csv_rows(basketry("show rules.parquet --top 1 --sort confidence").out)
    assert [row[4] for row in best] == [1.0]


def test_show_finds_the_best_of_a_top_that_was_saved_in_another_order(basketry):
    basketry("rules SALES --min-count 1 --top 9 --by confidence -o rules.parquet")
    bk.load("rules.parquet").sort("confidence", descending=False).write("rules.parquet")
    assert bk.load("rules.parquet")["confidence"][0] < 1
    assert [row[4] for row in csv_rows(basketry("show rules.parquet --top 2").out)] == [1.0, 1.0]


def test_an_empty_result_has_a_header_and_a_reason(basketry):
    out, err = basketry("itemsets SALES --min-count 4")
    assert out == "items,count,support\n"
    assert "--min-count 3" in err


def test_count(basketry):
    assert basketry("count wide40.txt --min-count 1").out == f"{2**40 - 1}\n"
    assert basketry("count wide40.txt --min-count 1 --kind closed").out == "1\n"


def test_inspect(basketry):
    out, _ = basketry("inspect SALES")
    assert "bread" in out
    assert "8 rows" in out


def test_attributes_come_from_a_file_or_from_the_lines(basketry):
    Path("facts.csv").write_text("product,aisle\nbread,1\n")
    assert "aisle (missing for 3 items)" in basketry("inspect SALES --attributes facts.csv").out
    assert "latest" in basketry("inspect SALES --attributes latest=max(order)").out


def test_standard_input(basketry, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"1 2\n1 2\n3\n")))
    assert basketry("count - --min-count 2").out == "3\n"


@pytest.mark.parametrize(
    ("flag", "bins"),
    [
        ("2", 2),
        ("age=2", {"age": 2}),
        ("age=18,65", {"age": [18, 65]}),
        ("age=18,", {"age": [18]}),
        ("age=width:10", {"age": {"width": 10}}),
    ],
)
def test_bins(basketry, flag, bins):
    Path("people.csv").write_text("age,town\n5,a\n20,a\n31,b\n70,b\n")
    out, _ = basketry(f"itemsets people.csv --layout table --bins {flag} --min-count 1")
    tx = bk.transactions("people.csv", layout="table", bins=bins)
    assert csv_rows(out) == bk.itemsets(tx, min_count=1).to_polars().rows()


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("itemsets SALES --min-support 5", 1, "--min-count 5"),
        ("itemsets SALES --min-count 0.1", 1, "--min-support 0.1"),
        ("itemsets SALES --min-count 2.5", 1, "--min-count must be a whole number"),
        ("itemsets SALES --top=1.5", 1, "--top must be a whole number, got 1.5"),
        ("rules SALES --max-basket-size 25e-1", 1, "--max-basket-size must be a whole"),
        ("itemsets SALES --top 0", 1, "--top must be"),
        ("itemsets SALES --sort lfit", 1, "'count'"),
        ("itemsets SALES --show 3 -o a.csv", 1, "use --top"),
        ("itemsets SALES --format csv -o a.csv", 1, "not both"),
        ("itemsets SALES -o ./sales.csv", 1, "would replace the input"),
        ("itemsets SALES --bins age", 1, "--bins age=4"),
        ("itemsets missing.csv -o a.doc", 1, ".parquet"),
        ("itemsets missing.csv", 1, "missing.csv"),
        ("itemsets sales.csv --basket ordre --item product", 1, "'order'"),
        ("itemsets wide40.txt --min-count 1 --show 5 --memory-limit 20MB", 1, "--memory-limit"),
        ("show sales.csv", 1, "not a Parquet file"),
        ("rules SALES --min-cuont 3", 2, "--min-count"),
        ("rules SALES --top many", 2, "--top"),
        ("rulse", 2, "rules"),
    ],
)
def test_mistakes_get_a_message(basketry, line, status, message):
    out, err = basketry(line, status)
    assert out == ""
    assert message in err


@pytest.mark.parametrize(
    ("command", "function"),
    [("itemsets", "itemsets"), ("count", "count_itemsets"), ("rules", "rules")],
)
def test_each_keyword_is_a_flag(command, function):
    flags = {n for one in application()[command].assemble_argument_collection() for n in one.names}
    parameters = [
        *inspect.signature(getattr(bk, function)).parameters.values(),
        *inspect.signature(bk.transactions).parameters.values(),
    ]
    keywords = {one.name for one in parameters if one.kind is one.KEYWORD_ONLY}
    # The command's input is always the baskets themselves.
    assert {f"--{name.replace('_', '-')}" for name in keywords - {"transactions"}} <= flags


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from basketry.cli.process import run\n"
        f"assert not any(run([name, '--help']) for name in {COMMANDS})\n"
        "assert not {'numpy', 'polars', 'numba', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.DEVNULL)


def start_endless(*flags):
    line = [*PROGRAM, "itemsets", "wide40.txt", "--min-count", "1", *flags]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def complaints(process):
    return [line for line in process.stderr if "compiling" not in line]


@posix_only
def test_a_closed_pipe_ends_it_quietly():
    with start_endless() as process:
        assert process.stdout.readline() == "items,count,support\n"
        process.stdout.close()
        assert complaints(process) == []
    assert process.returncode == 141


@posix_only
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_old_file(stop):
    Path("out.csv").write_text("old")
    with start_endless("-o", "out.csv") as process:
        while process.poll() is None and not any(p.stat().st_size for p in Path().glob(".*.part")):
            time.sleep(0.01)
        process.send_signal(stop)
        assert complaints(process) == []
    assert process.returncode == 128 + stop
    assert Path("out.csv").read_text() == "old"
    assert not list(Path().glob(".*.part"))
