import csv
import errno
import gzip
import json
import os
import random
from dataclasses import replace
from decimal import Decimal

import polars as pl
import pyarrow.parquet as pq
import pytest

import basketry as bk
from basketry.mining.streams import Stream
from basketry.results.files import loading, parquet, writing
from tests.results.samples import AWKWARD, Nested, itemsets, random_itemsets, rules, sequences

ENDINGS = ["parquet", "csv", "csv.gz", "tsv", "jsonl"]


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(writing, "_TEXT_BATCH_BYTES", 4000)
    monkeypatch.setattr(writing, "_PARQUET_BATCH_BYTES", 4000)


def read_back(path):
    """The rows of an itemsets file, by other means than ours."""
    if path.suffix == ".parquet":
        return [tuple(row.values()) for row in pq.read_table(path).to_pylist()]
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        if path.suffix == ".jsonl":
            return [tuple(json.loads(line).values()) for line in file]
        header, *rows = csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ",")
    assert header == ["items", "count", "support"]
    return [(json.loads(items), int(count), float(support)) for items, count, support in rows]


def stream_of(result, failure=None):
    def chunks():
        for start in range(0, len(result), 37):
            yield result[start : start + 37].chunk
        if failure:
            raise failure

    return Stream(result.head(0), chunks, 1, lambda: "", lambda: "Nothing is that common.")


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("n_rows", [0, 700])
@pytest.mark.parametrize("labels", [AWKWARD, [-1, 7, 2**40], [f"item {n}" for n in range(900)]])
def test_files_hold_every_row(tmp_path, ending, n_rows, labels):
    result, expected = random_itemsets(labels, n_rows)
    whole, streamed = tmp_path / f"whole.{ending}", tmp_path / f"streamed.{ending}"
    result.write(whole)
    assert stream_of(result).write(str(streamed)) == n_rows
    assert read_back(whole) == read_back(streamed) == expected
    if ending == "parquet":
        assert bk.load(streamed).to_polars().rows() == expected
        assert pl.read_parquet(streamed).schema == result.to_polars().schema
        assert bk.load(streamed).notes == (() if n_rows else ("Nothing is that common.",))


def test_load_restores_everything(tmp_path):
    attributes = pl.DataFrame({"price": [Decimal("0.10"), None, Decimal(3)], "type": list("xyx")})
    saved = rules(settings={"min_count": 2, "by": "lift"}, notes=("Note.",), attributes=attributes)
    saved = saved.with_columns("length")
    saved.write(tmp_path / "rules.PARQUET")
    loaded = bk.load(tmp_path / "rules.PARQUET")
    assert type(loaded) is bk.Rules
    assert (loaded.total, loaded.settings, loaded.notes) == (10, saved.settings, ("Note.",))
    assert loaded.attributes.schema == attributes.schema
    assert loaded.attributes.equals(attributes)
    assert loaded.sort("lift").to_polars().equals(saved.sort("lift").to_polars())


def test_results_take_the_attributes_of_their_data():
    tx = bk.transactions([["a"]], attributes={"price": {"a": 2}})
    assert replace(itemsets([[0]], [1], ["a"]), labels=tx.labels, data=tx).attributes.height == 1


def test_nested_patterns_in_files(tmp_path, monkeypatch):
    monkeypatch.setitem(loading._CLASSES, Nested.noun, Nested)
    sequences().write(tmp_path / "s.parquet")
    sequences().write(tmp_path / "s.csv")
    assert list(bk.load(tmp_path / "s.parquet")) == list(sequences())
    cells = pl.read_csv(tmp_path / "s.csv")["sequence"].to_list()
    assert cells == ['[["a","b"],["c"]]', '[["a"]]']


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space left on device"), bk.BasketryError),
    ],
)
def test_failure_leaves_the_old_file(tmp_path, ending, failure, raised):
    path = tmp_path / f"out.{ending}"
    path.write_text("old")
    with pytest.raises(raised):
        stream_of(random_itemsets(AWKWARD, 700)[0], failure).write(path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs modes and links")
def test_replacing_keeps_the_mode_and_links(tmp_path):
    real, link = tmp_path / "real.csv", tmp_path / "link.csv"
    real.touch(0o600)
    link.symlink_to(real)
    rules().write(link)
    assert link.is_symlink()
    assert real.read_text().startswith("lhs,rhs,count,support,confidence,lift\n")
    assert real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out.doc", "End it in one of .parquet, .csv"),
        ("missing/out.csv", "its folder does not exist"),
        ("folder.csv", "Cannot write"),
    ],
)
def test_bad_targets_are_refused_before_the_search(tmp_path, name, message):
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(bk.BasketryError, match=message):
        stream_of(rules().head(0), AssertionError("searched")).write(tmp_path / name)


def test_load_names_the_cause(tmp_path, monkeypatch):
    rules().write(tmp_path / "a.csv")
    rules().to_polars().write_parquet(tmp_path / "foreign.parquet")
    with monkeypatch.context() as future:
        future.setattr(parquet, "FORMAT_VERSION", 99)
        rules().write(tmp_path / "newer.parquet")
    for name, message in [
        ("a.csv", "not a Parquet file"),
        ("foreign.parquet", "holds no saved result"),
        ("newer.parquet", "format 99.*Upgrade"),
        ("missing.parquet", "Cannot read"),
    ]:
        with pytest.raises(bk.BasketryError, match=message):
            bk.load(tmp_path / name)


def test_damage_is_never_misread(tmp_path):
    path, rng = tmp_path / "rules.parquet", random.Random(0)
    rules().write(path)
    whole, expected, refused = path.read_bytes(), list(rules()), 0
    path.write_bytes(whole[:-20])
    with pytest.raises(bk.BasketryError, match="damaged"):
        bk.load(path)
    for position in rng.sample(range(len(whole)), 300):
        damaged = bytearray(whole)
        damaged[position] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        try:
            assert list(bk.load(path)) == expected
        except bk.BasketryError:
            refused += 1
    assert refused > 100
