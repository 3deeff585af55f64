"""Sequences as users meet them: known answers, inputs, limits, files and the command."""

import csv
import gzip
import json
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import basketry as bk
from basketry.cli.process import run
from basketry.mining.sequences import allowance
from basketry.mining.sequences import top as top_sequences
from tests.conftest import edge_case

ZAKI = """\
3 4 -1 1 2 3 -1 1 2 6 -1 1 3 4 6 -1 -2
1 2 6 -1 5 -1 -2
1 2 6 -1 -2
4 7 8 -1 2 6 -1 1 7 8 -1 -2
"""
VISITS = pl.DataFrame(
    [
        ("ann", datetime(2025, 2, 5, 9), "ink"),
        ("bob", datetime(2025, 1, 6, 18), "mouse"),
        ("ann", datetime(2025, 1, 6, 9), "pc"),
        ("bob", datetime(2025, 1, 6, 10), "pc"),
        ("ann", datetime(2025, 1, 6, 9), "mouse"),
        ("bob", datetime(2025, 1, 12, 10), "ink"),
    ],
    schema=["who", "when", "what"],
    orient="row",
)


def visits(frame=VISITS, **options):
    numbered = frame.with_row_index("line")
    return bk.transactions(
        numbered, basket="line", item="what", customer="who", time="when", **options
    )


def table(data, **options):
    """Patterns written as 'a b>c'."""
    found = bk.sequences(data, **{"min_count": 1, **options})
    return {">".join(" ".join(map(str, e)) for e in row["sequence"]): row["count"] for row in found}


def saved(tmp_path, content, name="data.txt"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def test_zaki_has_18_patterns(tmp_path):
    found = table(saved(tmp_path, ZAKI), min_count=2)
    assert len(found) == 18
    assert found["4>2 6>1"] == 2
    assert found["1 2 6"] == 3


def test_edge_cases():
    case = edge_case("closed_seq")
    closed = table(case["input"].split()[1:], min_count=2, kind="closed")
    assert {pattern.replace(">", ""): n for pattern, n in closed.items()} == case["answer"]
    case = edge_case("gap")
    rows = case["input"].split()[1:]
    counts = {"adjacent": table(rows, max_gap=1)["x>y"], "any_gap": table(rows)["x>y"]}
    assert counts == case["answer"]


def test_public_workloads(shared_data):
    with (shared_data / "workloads.csv").open() as lines:
        rows = [row for row in csv.DictReader(lines) if row["task"] == "sequences"]
    assert rows
    for row in rows:
        stream = bk.sequences.stream(shared_data / row["file"], min_count=int(row["min_count"]))
        assert sum(map(len, stream)) == int(row["expected"])


def test_a_gap_can_hide_every_pattern_between_one_and_its_supersequence():
    assert table(["ab", "axyb"], max_gap=1, kind="maximal") == {"a>x>y>b": 1}


@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_closed_patterns_do_not_cost_all_patterns(kind):
    long, wide = list(range(300)), [list(range(100)), list(range(100, 200))]
    assert len(bk.sequences([long, long], min_count=2, kind=kind)) == 1
    assert len(bk.sequences([wide, wide], min_count=2, kind=kind)) == 1
    assert len(bk.sequences([wide, wide], min_count=2, kind=kind, max_gap=1)) == 1


def test_items_of_one_moment_are_one_event_in_any_row_order():
    expected = table([[["pc", "mouse"], "ink"], ["pc", "mouse", "ink"]])
    assert table(visits()) == table(visits(VISITS.reverse())) == expected
    assert expected["pc>mouse"] == expected["mouse pc"] == 1


def test_categories_and_a_part_of_the_customers():
    tx = visits(taxonomy={"pc": "device", "mouse": "device", "ink": "supply"})
    assert table(tx.at_level(1), min_count=2) == {"device": 2, "device>supply": 2, "supply": 2}
    assert len(bk.histories(tx.take(tx.customers == 1))) == 1


def test_resolution_merges_days_and_weeks_from_monday():
    assert table(bk.histories(visits(), resolution="1d"))["mouse pc>ink"] == 2
    assert table(bk.histories(visits(), resolution="1w"))["ink mouse pc"] == 1


@pytest.mark.parametrize(
    ("limits", "count"),
    [
        ({"max_gap": "30d"}, 2),
        ({"max_gap": "29d 23h59min"}, 1),
        ({"max_gap": timedelta(days=6)}, 1),
        ({"max_span": np.timedelta64(30, "D")}, 2),
        ({"min_gap": "6 days"}, 2),
        ({"min_gap": "6.5d"}, 1),
        ({"min_gap": 0, "max_gap": "1"}, 1),
        ({"max_gap": 10**30}, 2),
        ({"min_gap": 10**30}, None),
    ],
    ids=str,
)
def test_limits_are_inclusive(limits, count):
    assert table(visits(), **limits).get("pc>ink") == count


def test_support_counts_known_customers():
    stranger = pl.DataFrame([(None, datetime(2025, 1, 1), "pc")], VISITS.schema, orient="row")
    found = bk.sequences(visits(pl.concat([VISITS, stranger])), min_support=1)
    assert found.total == 2
    assert "for want of a customer: 1" in found.notes[0]


def test_lists_keep_repeats_empty_events_and_integer_labels():
    assert table([[7, 7], (7, [7, 7])], min_count=2) == {"7": 2, "7>7": 2}
    assert "a>b" not in table([["a", [], "b"]], max_gap=1)
    assert bk.sequences([[10**12], []], min_count=1).to_polars().rows() == [([[10**12]], 1, 0.5)]
    assert table(pl.Series(["é😀", "é"]), min_count=2) == {"é": 2}


@pytest.mark.parametrize("missing", [None, float("nan")])
def test_a_missing_item_is_an_empty_event_and_a_missing_row_an_empty_sequence(missing):
    assert table([[1, missing, 2]], max_gap=1) == {"1": 1, "2": 1}
    assert table([["a", missing, "b"]], max_gap=2) == {"a": 1, "a>b": 1, "b": 1}
    for row in ("a", ["a"]):
        assert bk.sequences([row, missing], min_count=1)["support"].to_list() == [0.5]


def test_predict_takes_no_items_for_histories():
    with pytest.raises(bk.BasketryError, match="For one history"):
        bk.sequence_rules([["pc", "ink"]], min_count=1).predict(["pc"])
    assert bk.sequence_rules(["ab"], min_count=1).predict(["a", "ca"]) == [["b"], ["b"]]


@pytest.mark.parametrize("rows", [[], [[]], [[[]]], [""]], ids=str)
def test_nothing_to_mine(rows):
    for found in (
        bk.sequences(rows, min_count=1),
        bk.sequences(rows, min_count=1, kind="closed", max_gap=1),
    ):
        assert (len(found), found.notes) == (0, ("The sequences hold no items.",))
    assert bk.sequence_rules(rows, min_count=1).predict([["a"]]) == [[]]


@pytest.mark.parametrize(
    "content",
    [
        ZAKI.replace("\n", "\r\n"),
        ZAKI.replace("\n", "\r"),
        "\ufeff# four sequences\n@CONVERTED_FROM_TEXT\n\n" + ZAKI.replace(" ", " \t") + "\n\n",
        ZAKI.replace("-1 -2", "-2").replace("1 2 3", "3 1 2 1").strip(),
        gzip.compress(ZAKI.encode()),
    ],
    ids=["crlf", "cr", "remarks", "loose", "gzip"],
)
def test_untidy_spmf_files(tmp_path, content):
    assert table(saved(tmp_path, content), min_count=2) == table(saved(tmp_path, ZAKI), min_count=2)


def test_spmf_names_times_and_empty_sequences(tmp_path):
    path = saved(tmp_path, "@ITEM=1=green tea\n<0> 1 -1 <4> 007 -1 <4> 7 -1 -2\n-2\n")
    found = table(path, max_gap="4 units")
    assert {"green tea>007 7", "007"} <= set(found)
    assert "green tea>7" not in table(path, max_gap="3 units")
    assert len(bk.histories(path)) == 2


def test_other_text_files(tmp_path):
    expected = table(["ACGT", "AG"])
    assert table(saved(tmp_path, ">one\nAC\ngt\n>two\nAG\n")) == expected
    assert table(bk.histories(saved(tmp_path, "ACGT\nAG\n"), layout="symbols")) == expected
    assert table(bk.histories(saved(tmp_path, "A C  G T\nA G"), layout="words")) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 -1 -2\n\n1 -1 2", "Line 3 .* must have one -2"),
        ("1 -1 -2 2 -1 -2", "Line 1 .* must have one -2"),
        ("<1> 1 -1 -2\n<1> 1 -1 2 -1 -2", "Line 2 .* needs one time"),
        ("<5> 1 -1 <2> 2 -1 -2", "times that fall"),
        ("who,when,what\nann,1,pc\n", "customer="),
        ("\n", "is empty"),
        (b"caf\xe9 -1 -2\n", "encoding"),
    ],
)
def test_faulty_files(tmp_path, content, message):
    with pytest.raises(bk.BasketryError, match=message):
        bk.sequences(saved(tmp_path, content))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (VISITS, {}, "customer="),
        (bk.transactions([["a"]]), {}, "no customers"),
        (["ab", ["a"]], {}, "sequence 1 is 'ab'"),
        ([{"a", "b"}], {}, "in their order"),
        ([["a", 1]], {}, "all text or all integers"),
        (7, {}, "got 7"),
        (["ab"], {"max_gap": "30d"}, "has no times"),
        (visits(), {"max_gap": "3 units"}, "are dates"),
        (visits(), {"max_gap": "1mo"}, "give them in days"),
        (visits(), {"max_gap": timedelta(days=-1)}, "must be a number of positions"),
        (["ab"], {"max_gap": 0}, "max_gap=1"),
        (["ab"], {"max_gap": 1.5}, "whole number"),
        (["ab"], {"min_gap": 3, "max_gap": 2}, "is above max_gap"),
        (["ab"], {"kind": "generators"}, "must be one of"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_are_explained(data, options, message):
    with pytest.raises(bk.BasketryError, match=message):
        bk.sequences(data, **options)


def test_memory_limit():
    rows = [list(range(60))] * 2
    with pytest.raises(bk.TooManyPatterns, match="max_length or max_gap"):
        bk.sequences(rows, min_count=2, memory_limit="20MB")
    with pytest.raises(bk.TooManyPatterns, match="min_count=3 fits, with 7 sequence patterns"):
        bk.sequences([*rows, [0, 1, 2]], min_count=2, memory_limit="20MB")
    with pytest.raises(bk.TooManyPatterns, match="comparing"):
        bk.sequences(rows, min_count=2, kind="closed", max_gap=3, memory_limit="20MB")


def test_top_does_not_list_its_ties():
    found = bk.sequences([list(range(200))] * 2)
    assert [len(pattern) for pattern in found["sequence"]] == list(range(1, 101))


def random_dna(n_rows, length):
    return ["".join(row) for row in np.random.default_rng(0).choice(list("ACGT"), (n_rows, length))]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "options", [{"kind": "closed"}, {"kind": "maximal"}, {"where": "count < 0"}], ids=str
)
def test_a_hopeless_search_without_a_threshold_is_refused(options, threads, monkeypatch):
    monkeypatch.setattr(allowance, "_LEAST_WORK", 10**7)
    monkeypatch.setattr(allowance, "_WORK_PER_ENTRY", 0)
    dna = random_dna(30, 1000)
    with pytest.raises(bk.BasketryError, match="max_gap"):
        bk.sequences(dna, threads=threads, **options)


def test_only_a_search_without_a_threshold_has_an_allowance(monkeypatch):
    dna = random_dna(20, 50)
    expected = table(dna, min_count=None, kind="maximal")
    assert list(expected.values()) == [20] * 100
    monkeypatch.setattr(allowance, "_LEAST_WORK", 0)
    monkeypatch.setattr(allowance, "_WORK_PER_ENTRY", 0)
    assert table(dna, min_count=20, top=100, kind="maximal") == expected
    with pytest.raises(bk.BasketryError, match="No support was given"):
        bk.sequence_rules(dna)


def test_maximal_patterns_whose_candidates_do_not_fit():
    rows = np.random.default_rng(0).integers(0, 6, (12, 25)).tolist()
    expected = table(rows, min_count=5, kind="maximal")
    stream = bk.sequences.stream(rows, min_count=5, kind="maximal", memory_limit=100_000)
    assert sum(map(len, stream)) == len(expected) > 1000


def test_rules_find_the_planted_follow_ups():
    tx = bk.transactions(bk.example.sales(), item="product", customer="customer", time="date")
    best = bk.sequence_rules(tx, min_support=0.01, max_gap=1, max_length=2).best(4, "own_lift")
    pairs = {(rule["lhs"][0][0], *rule["rhs"]) for rule in best}
    assert pairs == {(one.first, one.then) for one in bk.example.FOLLOW_UPS}


def test_rules_without_a_threshold(monkeypatch):
    assert bk.sequence_rules([["a", "b"], *([n] for n in "cdefghijk")])["count"].to_list() == [1]
    monkeypatch.setattr(top_sequences, "_MOST_RULES", 1)
    rows = ["ab"] * 40 + ["cd"] * 30 + ["ef"] * 20 + ["gh"] * 15 + ["ij"] * 12
    assert bk.sequence_rules(rows, top=1).settings["min_count"] == 15
    assert bk.sequence_rules(rows, top=1, where="count < 15")["rhs"].to_list() == [["j"]]


def test_results_survive_files(tmp_path):
    patterns = bk.sequences(visits(), min_count=1)
    rules = bk.sequence_rules(visits(), min_count=2, max_gap=timedelta(days=30))
    assert rules.filter("'pc' in lhs")["delay"].to_list() == [18]
    for result in (patterns, rules):
        result.write(tmp_path / "saved.parquet")
        loaded = bk.load(tmp_path / "saved.parquet")
        assert type(loaded) is type(result)
        assert loaded.to_polars().equals(result.to_polars())
    assert loaded.predict([["pc", "sofa"], [], ["sofa"]]) == [["ink"], [], []]


def test_the_command(tmp_path, capfd):
    def rows(*arguments):
        assert run(["sequences", *map(str, arguments), "--format", "jsonl"]) == 0
        return [json.loads(line) for line in capfd.readouterr().out.splitlines()]

    assert len(rows(saved(tmp_path, ZAKI), "--min-count", 2)) == 18
    symbols = [saved(tmp_path, "xyz\nxz"), "--layout", "symbols"]
    assert len(rows(*symbols, "--kind", "closed", "--min-count", 1)) == 2
    VISITS.write_csv(path := tmp_path / "visits.csv")
    flags = [path, "--item", "what", "--customer", "who", "--time", "when", "--min-count", 2]
    found = rows(*flags, "--resolution", "1d", "--max-gap", "30d", "--kind", "maximal")
    assert [row["sequence"] for row in found] == [[["mouse", "pc"], ["ink"]]]
    assert [row["lhs"] for row in rows(*flags, "--rules", "--where", "'pc' in lhs")] == [[["pc"]]]
    assert run(["sequences", *map(str, flags), "--min-confidence", "0.5"]) == 1
    assert "Add --rules" in capfd.readouterr().err
    assert [row["sequence"] for row in rows(*flags[:-2], "--top", 1)] == [[["ink"]]]
    assert len(rows(*flags[:-2], "--rules", "--top", 2, "--by", "confidence")) == 2
