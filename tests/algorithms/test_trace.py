"""Traces against the intermediate tables of the worked examples."""

import json
from collections import Counter

import pytest

import basketry as bk
from basketry.algorithms.methods import METHODS
from basketry.cli.commands import application
from tests.conftest import textbook_cases

CASES = {case["name"]: case for case in textbook_cases()}


def traced(name, algorithm, **options):
    case = CASES[name]
    tx = bk.transactions(case["transactions"], attributes=case.get("item_attributes"))
    asked = {"min_count": case["min_count"], "where": case.get("constraint")}
    return bk.trace(tx, algorithm=algorithm, **asked, **options), case["expected"]


def counts(step, column="items"):
    return {" ".join(row[column]): row["count"] for row in step.rows}


def names(step, keep=lambda row: True):
    return {" ".join(row["items"]) for row in step.rows if keep(row)}


@pytest.mark.parametrize("name", ["apriori", "apriori_sum_lt_5"])
def test_candidates_and_frequent_sets(name):
    trace, expected = traced(name, "apriori")
    for letter in "CL":
        steps = [step for step in trace if step.title[0] == letter]
        assert list(map(counts, steps)) == expected[letter]


def test_what_a_constraint_pruned():
    trace, _ = traced("apriori_sum_lt_5", "apriori")
    assert names(trace["Join for C2"], lambda row: row["pruned"]) == {"2 3"}
    trace, _ = traced("min_price_le_1", "apriori")
    assert names(trace["Required items"]) == {"1"}
    assert names(trace["C2"]) == {"1 2", "1 3", "1 5"}


def test_self_join_and_prune():
    case = CASES["self_join_prune"]
    trace = bk.trace([items.split() for items in case["previous_level"]], min_count=1)
    assert names(trace["L3"]) == set(case["previous_level"])
    joined = {" ".join(r["items"]): r["missing"] for r in trace["Join for C4"].rows}
    assert list(joined) == case["expected"]["joined"]
    assert list(map(" ".join, joined["a c d e"])) == case["expected"]["pruned"]["a c d e"]
    assert names(trace["C4"]) == set(case["expected"]["candidates"])


def test_buckets_and_trimming():
    trace, expected = traced("dhp_buckets", "dhp")
    assert [row["count"] for row in trace["Buckets for C2"].rows] == expected["buckets"]
    assert names(trace["C2"]) == set(expected["candidates"])
    assert [row["items"] for row in trace["Rows for C3"].rows] == [["B", "C", "E"]] * 2


@pytest.mark.parametrize("name", ["partition_two_scans", "partition_uneven"])
def test_partitions(name):
    trace, expected = traced(name, "partition")
    parts = zip(CASES[name]["partitions"], expected["local_min_counts"], strict=True)
    for number, (rows, local) in enumerate(parts, 1):
        note = f"Rows {str(rows)[1:-1]}, with a local threshold of {local}."
        assert trace[f"Partition {number}"].note == note
    assert list(counts(trace["Scan 2"])) == expected["candidates"]


@pytest.mark.parametrize("name", ["sampling_success", "sampling_miss"])
def test_negative_border(name):
    trace, expected = traced(name, "sampling", sample=CASES[name]["sample"], sample_min_count=1)
    assert counts(trace["Sample"]) == expected["sample_itemsets"]
    assert names(trace["Negative border"]) == set(expected["negative_border"])
    missed = names(trace["Scan 1"], lambda row: row["border"] and row["frequent"])
    assert missed == set(expected["frequent_in_border"])
    late = names(trace["Result"]) - names(trace["Scan 1"])
    assert late == set(expected["not_counted_in_first_scan"])
    assert trace.result.effort.scans == 1 + bool(missed)


def test_dic_counters():
    trace, _ = traced("apriori", "dic", interval=1)

    def states(stop):
        return {" ".join(r["items"]): (r["count"], r["state"]) for r in trace[f"Stop {stop}"].rows}

    assert states(2)["C"] == (2, "dashed box")
    assert "B C" not in states(2)
    assert states(3)["B C"] == (0, "dashed circle")
    assert states(4)["D"] == (1, "solid circle")
    assert states(7)["B C"] == (2, "solid box")


@pytest.mark.parametrize("case", textbook_cases("fptree"), ids=lambda case: case["name"])
def test_fp_trees(case):
    order = case["item_order"]
    trace, expected = traced(case["name"], "fpgrowth", item_order=order, single_path=False)
    assert [[row["item"], row["count"]] for row in trace["F-list"].rows] == expected["f_list"]
    assert counts(trace["FP-tree"], "path") == expected["tree"]
    for pattern, base in expected["pattern_bases"].items():
        assert counts(trace[f"Pattern base of {pattern}"], "path") == base
        tree = trace[f"Conditional tree of {pattern}"]
        assert counts(tree, "path") == expected["conditional_trees"][pattern]
    for entry in trace["Header table"].rows:
        nodes = [row["node"] for row in trace["FP-tree"].rows if row["path"][-1] == entry["item"]]
        assert sorted(entry["nodes"]) == sorted(nodes)


def test_single_paths_need_no_further_trees():
    trace, _ = traced("single_prefix_path", "fpgrowth")
    assert trace["FP-tree"].note.startswith("Single prefix path a b c:")
    assert [s.title for s in trace if s.is_tree][1:] == [
        f"Conditional tree of {pattern}" for pattern in "ed"
    ]


def test_projected_databases():
    trace, expected = traced(
        "database_projection", "fpgrowth", item_order=list("fcabmp"), single_path=False
    )
    assert [" ".join(r["path"]) for r in trace["Ordered rows"].rows] == expected["ordered_rows"]
    for pattern, rows in expected["projected"].items():
        assert counts(trace[f"Pattern base of {pattern}"], "path") == Counter(rows)


@pytest.mark.parametrize("name", ["exante", "data_pruning_range_ge_25", "min_price_le_1"])
def test_data_pruning_goes_on_until_nothing_changes(name):
    trace, expected = traced(name, "fpgrowth")
    kept = [" ".join(sorted(row["kept"])) for row in trace["Ordered rows"].rows if row["kept"]]
    assert kept == list(expected["reduced"][""].values())


def test_row_lists_and_diffsets():
    trace, expected = traced("apriori", "eclat")
    lists = {row["item"]: row["rows"] for row in trace["Row lists"].rows}
    assert lists == {item: rows for item, rows in expected["tidlists"].items() if len(rows) > 1}
    assert trace["Class of B"].rows == [{"items": ["B", "C"], "count": 2, "diffset": [3]}]
    assert trace["Class of B"].note.endswith("optional in every set here: E.")


def test_the_tree_is_drawn():
    trace, _ = traced("fp_growth", "fpgrowth", item_order=list("fcabmp"))
    drawing = """FP-tree
root
|- f:4 (1)
|  |- c:3 (2)
|  |  `- a:3 (3)
|  |     |- m:2 (4)
|  |     |  `- p:2 (5)
|  |     `- b:1 (6)
|  |        `- m:1 (7)
|  `- b:1 (8)
`- c:1 (9)
   `- b:1 (10)
      `- p:1 (11)
"""
    assert drawing in str(trace)


@pytest.mark.parametrize("algorithm", METHODS)
def test_labels_stay_text_in_every_view(algorithm):
    trace = bk.trace([["<b>x", "[red]y"]] * 2 + [["z"]], min_count=2, algorithm=algorithm)
    assert "<b>x" not in trace._repr_html_()
    assert "&lt;b&gt;x" in trace._repr_html_()
    assert "<b>x, [red]y" in str(trace)
    assert all(step.to_polars().height == len(step.rows) for step in trace)


@pytest.mark.parametrize("algorithm", METHODS)
def test_large_inputs_are_refused(algorithm):
    with pytest.raises(bk.BasketryError, match="up to 100 baskets"):
        bk.trace([["a"]] * 101, min_count=1, algorithm=algorithm)
    all_but_one = [[item for item in range(40) if item != row] for row in range(40)]
    with pytest.raises(bk.BasketryError, match="more than 5,000 lines"):
        bk.trace(all_but_one, min_count=1, algorithm=algorithm)


def test_the_commands(tmp_path, capsys):
    path = tmp_path / "baskets.txt"
    path.write_text("\n".join(map(",".join, CASES["fp_growth"]["transactions"])))

    def run(line):
        command, *flags = line.split()
        arguments = [command, str(path), "--min-count", "3", "--layout", "baskets", *flags]
        application()(arguments, result_action="return_value")
        return capsys.readouterr().out.splitlines()

    lines = run("trace --algorithm fpgrowth --item-order f,c --format jsonl")
    assert [row["item"] for row in json.loads(lines[0])["rows"]] == list("fcabmp")
    assert "Rows 0, 3, with a threshold of 1." in run("trace --algorithm sampling --sample 0,3")
    lines = run("compare --algorithms apriori,partition --format csv")
    assert [line.split(",")[1:4:2] for line in lines[1:]] == [["18", "4"], ["18", "2"]]
    assert len(run("compare --algorithms auto,eclat")[3].split()) == 3  # It has only a time.
    assert len(run("itemsets --algorithm dic --interval 2 --format csv")) == 19
