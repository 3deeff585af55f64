"""A file that is read in batches gives what it gives when it is read whole."""

import gzip
import random
from collections import Counter

import polars as pl
import pytest

import basketry as bk
from basketry.cli.process import run
from basketry.data.large import buckets, opening
from basketry.data.large.model import LargeFile
from basketry.data.line_ends import without_lone_returns
from basketry.mining import disk
from tests.conftest import itemset_table
from tests.test_disk import linux_only, many_baskets, rule_table, scratch_files

LIMIT = {"memory_limit": 400_000}
LONG = {"basket": "order", "item": "sku"}


@pytest.fixture
def in_batches(monkeypatch):
    """Opens any file as if it were large."""
    monkeypatch.setattr(disk, "_LEAST_BATCH_BYTES", 30_000)
    monkeypatch.setattr("basketry.data.large.model._ROOMY_SHARE", 0)

    def opened(source, **options):
        with monkeypatch.context() as patch:
            patch.setattr(opening, "LARGE_BYTES", 1)
            tx = bk.transactions(source, **options)
        assert type(tx) is LargeFile
        return tx

    return opened


def sales(n_baskets=1500):
    """Lines in random order, with days that are spelled in two ways."""
    rng = random.Random(3)
    lines = [
        {
            "order": f"{' ' * rng.randint(0, 1)}A{number}",
            "member": number // 20,
            "day": rng.choice(["2024-03-{:02}", "{} Mar 2024"]).format(number % 20 + 1),
            "sku": f"{item:03}",
            "name": f"thing {item % 30}" + ', "large"\nsize' * (rng.random() < 0.3),
            "price": rng.randint(1, 9) + item,
            "qty": rng.randint(-1, 9),
            "times": number % 4,
            "store": f"s{number % 3}",
        }
        for number, basket in enumerate(many_baskets(n_baskets))
        for item in basket
    ]
    rng.shuffle(lines)
    return pl.DataFrame(lines)


def basket_file(path, n_baskets=9000):
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in many_baskets(n_baskets)))
    return path


def assert_alike(large, whole):
    found = bk.itemsets(large, min_count=15, **LIMIT)
    assert "from disk" in found.notes[0]
    assert itemset_table(found) == itemset_table(bk.itemsets(whole, min_count=15)) != {}
    assert type(large) is LargeFile, "it was loaded"
    assert (len(large), large.item_counts()) == (len(whole), whole.item_counts())
    assert large.labels.equals(whole.labels)
    assert large.attributes is whole.attributes or large.attributes.equals(whole.attributes)
    assert large.origin.lines == whole.origin.lines
    assert +Counter(large.origin.dropped) == whole.origin.dropped


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("name", "before", "separator", "label", "end", "options"),
    [
        ("plain.dat", "# a remark\n", " ", "{}", "\n", {"max_basket_size": 6}),
        ("packed.dat.gz", "", " ", "{:02}", "\r\n", {}),
        ("quoted.csv", "Sales of March\n\n", ",", '"a ""{}""\nb, c"', "\n", {}),
        ("inches.csv", "", ",", '{}" pizza', "\n", {}),
        ("mac.csv", "", ",", "thing {}", "\r", {}),
        ("windows.csv", "", ";", "café {}", "\r\n", {"encoding": "utf-16"}),
    ],
)
def test_basket_files(name, before, separator, label, end, options, in_batches, tmp_path):
    rows = (separator.join(map(label.format, row)) for row in many_baskets(6000) if row)
    text = (before + end.join(rows)).encode(options.get("encoding", "utf-8"))
    (path := tmp_path / name).write_bytes(gzip.compress(text) if name.endswith("gz") else text)
    large, whole = in_batches(path, **options), bk.transactions(path, **options)
    assert_alike(large, whole)
    assert large.baskets.values.tolist() == whole.baskets.values.tolist()
    assert type(large) is bk.Transactions


@pytest.mark.parametrize(
    ("name", "header", "row", "options"),
    [
        ("spaced.dat", "", "{1} {2} 99", {}),
        ("packed.csv.gz", "", "tea {1},jam {2}", {"layout": "baskets"}),
        ("windows.csv", "", "thé {1};jam {2}", {"encoding": "utf-16", "layout": "baskets"}),
        ("lists.csv", "goods\n", "tea {1}+jam {2}", {"item": "goods", "item_separator": "+"}),
        ("long.csv", "order,sku\n", "{0},{1}", LONG),
    ],
)
def test_line_ends_may_change_far_down(name, header, row, options, in_batches, tmp_path):
    rows = [row.format(n // 2, n % 7, n % 11 + 10) for n in range(60_000)]
    start = header + "\n".join(rows[:50_000]) + "\n"
    assert len(start) > 2**18

    def written(folder, text):
        data = text.encode(options.get("encoding", "utf-8"))
        (path := tmp_path / folder / name).parent.mkdir()
        path.write_bytes(gzip.compress(data, 1) if name.endswith("gz") else data)
        return path

    clean = bk.transactions(written("clean", start + "\n".join(rows[50_000:])), **options)
    mixed = written("mixed", start + "\r".join(rows[50_000:]) + "\r")
    whole = bk.transactions(mixed, **options)
    assert (len(whole), whole.item_counts()) == (len(clean), clean.item_counts())
    assert_alike(in_batches(mixed, **options), clean)


def test_line_ends_are_the_same_wherever_the_text_is_cut():
    text = b"a\rb\r\nc\r\r\nd\r\r\re\nf\r"
    for size in range(1, len(text) + 1):
        pieces = (text[start : start + size] for start in range(0, len(text), size))
        assert b"".join(without_lone_returns(pieces)) == b"a\nb\r\nc\nd\ne\nf\n"


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize(
    "options",
    [
        LONG,
        {"basket": ["member", "day"], "item": "sku", "quantity": "qty", "rows": "price < 35"},
        {**LONG, "weight": "times", "dimensions": "store"},
        {**LONG, "label": "name", "attributes": {"cost": "median(price)"}},
    ],
    ids=["plain", "chosen", "weighted", "described"],
)
def test_long_tables_whose_baskets_are_scattered(form, options, in_batches, tmp_path):
    getattr(sales(), f"write_{form}")(path := tmp_path / f"sales.{form}")
    assert_alike(in_batches(path, **options), bk.transactions(path, **options))


def test_a_basket_may_span_files_and_buckets_are_dealt_again(in_batches, tmp_path, monkeypatch):
    monkeypatch.setattr(buckets, "_MOST_BUCKETS", 2)
    lines = sales()
    lines[:3000].write_csv(tmp_path / "a.csv")
    lines[3000:, ::-1].write_csv(tmp_path / "b.csv")
    assert_alike(in_batches(f"{tmp_path}/*.csv", **LONG), bk.transactions(lines, **LONG))


def test_files_may_be_short_or_store_their_ids_differently(in_batches, tmp_path):
    lines, options = sales(), {"basket": ["member", "day"], "item": "sku"}
    lines[:3000].write_parquet(tmp_path / "a.parquet")
    lines[3000:].cast({"member": pl.String}).write_parquet(tmp_path / "b.parquet")
    lines[2:].write_csv(tmp_path / "a.csv")
    (tmp_path / "b.csv").write_text(lines[:2].write_csv().rstrip())
    for form in ("parquet", "csv"):
        assert_alike(
            in_batches(f"{tmp_path}/*.{form}", **options), bk.transactions(lines, **options)
        )


def test_facts_may_stand_on_few_lines(in_batches, tmp_path):
    is_first = pl.col("order").str.strip_chars().is_first_distinct()
    lines = sales().with_columns(
        pl.when(is_first).then("times"), rebate=pl.when(pl.col("sku") == "007").then(5)
    )
    (path := tmp_path / "sales.csv").write_text("Sales of March\n\n" + lines.write_csv())
    options = {**LONG, "weight": "times", "attributes": {"off": "mode(rebate)"}}
    large, whole = in_batches(path, **options), bk.transactions(path, **options)
    assert_alike(large, whole)
    assert large.attributes.schema == whole.attributes.schema
    assert large.origin.settings == whole.origin.settings


def test_visits_keep_their_ids(in_batches, tmp_path):
    sales().write_csv(path := tmp_path / "sales.csv")
    options = {"item": "sku", "customer": "member", "time": "day", "label": "name"}
    large, whole = in_batches(path, **options), bk.transactions(path, **options)
    assert_alike(large, whole)
    assert large.ids.equals(whole.ids)


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        ("price > avg(price)", bk.Transactions),
        ("qty IN (1, 2) AND price > avg(price)", bk.Transactions),
        (pl.len().over("sku") > 100, bk.Transactions),
        ("member > '50'", bk.Transactions),
        ("qty NOT IN (1, 2) AND store IN ('s1', ')') AND sku NOT LIKE '01%'", LargeFile),
        ("day >= '2024-03-05'", LargeFile),
        (pl.col("qty").is_in([1, 2]), LargeFile),
    ],
    ids=str,
)
def test_rows_that_compare_lines_see_them_all(rows, kind, tmp_path, monkeypatch):
    sales(100).write_csv(path := tmp_path / "sales.csv")
    monkeypatch.setattr(opening, "LARGE_BYTES", 1)
    assert type(bk.transactions(path, rows=rows, **LONG)) is kind


def test_a_wrong_encoding_is_explained(in_batches, tmp_path):
    path = basket_file(tmp_path / "baskets.dat")
    with pytest.raises(bk.BasketryError, match=r"encoding must be .* got 'nope'"):
        in_batches(path, encoding="nope")
    path.write_bytes(path.read_bytes() * 4 + b"caf\xe9\n")
    with pytest.raises(bk.BasketryError, match=r"not UTF-8 text \(line 36,001\)"):
        bk.itemsets(in_batches(path), min_count=9, **LIMIT)


def test_a_column_of_lists(in_batches, tmp_path):
    pl.DataFrame({"items": many_baskets(6000)}).write_parquet(path := tmp_path / "lists.parquet")
    assert_alike(in_batches(path), bk.transactions(path))


@pytest.mark.parametrize("algorithm", ["partition", "sampling"])
def test_the_two_scanning_methods_run_from_disk(algorithm, in_batches, tmp_path):
    large = in_batches(path := basket_file(tmp_path / "baskets.dat"))
    found = bk.itemsets(large, min_count=400, algorithm=algorithm, **LIMIT)
    assert itemset_table(found) == itemset_table(bk.itemsets(path, min_count=400))
    assert type(large) is LargeFile
    with pytest.raises(bk.BasketryError, match="keeps the baskets in memory"):
        bk.itemsets(large, min_count=400, algorithm="fpgrowth", **LIMIT)


@linux_only
def test_results_hold_no_scratch_file_and_still_give_rules(in_batches, tmp_path):
    large = in_batches(path := basket_file(tmp_path / "baskets.dat"))
    (scratch := tmp_path / "scratch").mkdir()
    maximal = bk.itemsets(large, min_count=400, kind="maximal", scratch=scratch, **LIMIT)
    rules = bk.rules(maximal, scratch=scratch, **LIMIT)
    assert rule_table(rules) == rule_table(bk.rules(path, min_count=400)) != []
    assert type(large) is LargeFile
    assert scratch_files(scratch) == []


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        (bk.pairs, {"where": "count(lhs) < count(rhs)", "min_count": 900}),
        (bk.rules, {"significance": 0.9, "correction": "none"}),
        (bk.rules, {"prune": "redundant"}),
        (bk.rules, {"prune": "unproductive", "significance": 0.9, "correction": "none"}),
        (bk.rules, {"prune": "derivable"}),
        (bk.rules, {"negative": True, "max_length": 2}),
    ],
)
def test_pairs_and_selected_rules_leave_the_file_on_disk(verb, options, in_batches, tmp_path):
    path, options = basket_file(tmp_path / "baskets.dat"), {"min_count": 400} | options
    large = in_batches(path)
    found = verb(large, **options, **LIMIT)
    assert type(large) is LargeFile
    assert (
        sorted(found.to_polars().rows()) == sorted(verb(path, **options).to_polars().rows()) != []
    )


def test_a_file_that_fits_is_loaded(in_batches, tmp_path):
    sales().write_csv(path := tmp_path / "sales.csv")
    large = in_batches(path, customer="member", **LONG)
    assert "not read yet" in repr(large)
    assert bk.itemsets(large, min_count=15).notes == ()
    assert len(large.take([0, 1]).customers) == 2


def test_an_error_names_the_row_in_the_file(in_batches, tmp_path):
    lines = sales().drop("name").cast(pl.String)
    lines[5000, "qty"] = "many"
    lines.write_csv(path := tmp_path / "sales.csv")
    with pytest.raises(bk.BasketryError, match=r"'many' in row 5,002 of .*sales.csv"):
        bk.itemsets(in_batches(path, quantity="qty", **LONG), min_count=9, **LIMIT)
    with pytest.raises(bk.BasketryError, match="no column 'ordr'"):
        in_batches(path, basket="ordr", item="sku")
    with path.open("a") as file:
        file.write("1,2,3,4,5,6,7,8,9\n")
    with pytest.raises(bk.BasketryError, match=f"Row {len(lines) + 2:,} of .* more than 8 cells"):
        bk.itemsets(in_batches(path, **LONG), min_count=9, **LIMIT)


def test_a_file_that_has_changed_is_not_read(in_batches, tmp_path):
    large = in_batches(basket_file(tmp_path / "baskets.dat"))
    basket_file(tmp_path / "baskets.dat", 10)
    with pytest.raises(bk.BasketryError, match="has changed"):
        bk.itemsets(large, min_count=2)
    (tmp_path / "baskets.dat").unlink()
    with pytest.raises(bk.BasketryError, match="or gone"):
        len(large)


def test_the_command_mines_from_disk(tmp_path, monkeypatch, capsys):
    expected = len(bk.itemsets(path := basket_file(tmp_path / "baskets.dat"), min_count=400))
    monkeypatch.setattr(opening, "LARGE_BYTES", 1)
    flags = f"--min-count 400 --memory-limit 400kB --projection partition --scratch {tmp_path}"
    assert run(["itemsets", str(path), *flags.split(), "-o", str(tmp_path / "sets.csv")]) == 0
    assert "partition projection" in capsys.readouterr().err
    assert len(pl.read_csv(tmp_path / "sets.csv")) == expected
