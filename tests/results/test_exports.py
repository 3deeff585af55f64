"""Workbooks, GraphML, PMML and CSV, each read back by a program that is not ours."""

import codecs
import csv
import json
import random
import re
import shutil

import networkx as nx
import openpyxl
import polars as pl
import pytest

import basketry as bk
from basketry.results.files import workbook, writing
from tests.results.samples import AWKWARD, TRICKY, itemsets, tricky_baskets
from tests.results.samples import rules as three_rules


@pytest.fixture(scope="module")
def rules():
    return bk.rules(tricky_baskets(), min_count=4, min_confidence=0.3, max_length=3)


def figures(result):
    names = [name for name in result.columns if name not in ("lhs", "rhs", "items")]
    sides = [name for name in result.columns if name not in names]
    return {tuple(frozenset(r[side]) for side in sides): [r[n] for n in names] for r in result}


def listed(text):
    """The labels in a readable side."""
    return next(csv.reader([text], skipinitialspace=True))


def test_a_workbook_has_readable_sides_and_no_formula(rules, tmp_path):
    rules.write(tmp_path / "r.xlsx")
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    header, *rows = book["Rules"].iter_rows()
    assert [cell.value for cell in header] == rules.columns
    for cells, rule in zip(rows, rules, strict=True):
        assert [cell.data_type for cell in cells] == list("ssnnnn")
        assert [listed(cell.value) for cell in cells[:2]] == [rule["lhs"], rule["rhs"]]
        assert [cell.value for cell in cells[2:]] == pytest.approx(list(rule.values())[2:], 1e-14)
    assert {"=1+1", "<r><t>x</t></r>"} <= {cells[0].value for cells in rows}
    assert (rows[0][4].number_format, book["Rules"].freeze_panes) == ("0.0%", "A2")
    sized = openpyxl.load_workbook(tmp_path / "r.xlsx", read_only=True)
    assert sized["Rules"].max_row == len(rules) + 1
    sized.close()
    assert book["About"]["B1"].value == rules.headline(len(rules))


def test_a_workbook_of_sequences_and_of_nothing(rules, tmp_path):
    bk.sequences([[["a", "b"], "c"]], min_count=1, min_length=3).write(tmp_path / "s.xlsx")
    assert openpyxl.load_workbook(tmp_path / "s.xlsx").active["A2"].value == "a, b → c"
    rules.head(0).write(tmp_path / "none.xlsx")
    assert openpyxl.load_workbook(tmp_path / "none.xlsx").active.max_row == 1


def test_a_workbook_keeps_odd_labels_and_numbers(tmp_path):
    labels = ["007", "a\x1bb", "_x0041_x0042_", "{row}", AWKWARD[5], "=1+1"]
    itemsets([[n] for n in range(6)], [1] * 6, labels, 10**9).write(tmp_path / "i.xlsx")
    sheet = pl.read_excel(tmp_path / "i.xlsx")
    assert sheet["items"].to_list() == labels
    assert sheet["support"].to_list() == [1e-9] * 6
    odd = three_rules(counts=((2, 4, 5), (3, 3, 9), (0, 0, 2))).with_columns("conviction")
    odd.write(tmp_path / "r.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "r.xlsx").active.values)
    assert [row[-1] for row in rows] == ["conviction", 1, "inf", None]


def test_what_a_sheet_cannot_hold_is_refused(rules, tmp_path, monkeypatch):
    with pytest.raises(bk.BasketryError, match="32,767 characters"):
        itemsets([[0]], [1], ["x" * 40_000]).write(tmp_path / "r.xlsx")
    monkeypatch.setattr(workbook, "_MOST_ROWS", 5)
    with pytest.raises(bk.BasketryError, match="up to 5 rules"):
        rules.write(tmp_path / "r.xlsx")
    assert list(tmp_path.iterdir()) == []


def test_csv_is_safe_in_a_spreadsheet_and_loses_nothing(rules, tmp_path):
    rules.write(tmp_path / "r.csv")
    assert (tmp_path / "r.csv").read_bytes().startswith(codecs.BOM_UTF8)
    lines = (tmp_path / "r.csv").read_text(encoding="utf-8-sig").splitlines()
    assert [[json.loads(cell) for cell in row] for row in csv.reader(lines[1:])] == [
        list(rule.values()) for rule in rules
    ]
    for separator in ",;\t":
        cells = [cell for line in lines for cell in next(csv.reader([line], delimiter=separator))]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    itemsets([[0]], [1], ["plain"]).write(tmp_path / "ascii.csv")
    assert (tmp_path / "ascii.csv").read_bytes().startswith(b"items,")


def test_graphml_has_every_rule(rules, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_TEXT_BATCH_BYTES", 500)
    rules.write(tmp_path / "r.graphml")
    graph = nx.read_graphml(tmp_path / "r.graphml")
    found = {
        tuple(
            frozenset(graph.nodes[item]["label"] for item in side)
            for side in (graph.predecessors(node), graph.successors(node))
        ): [data[name] for name in rules.columns[2:]]
        for node, data in graph.nodes(data=True)
        if data["kind"] == "rule"
    }
    assert found == figures(rules)
    counts = {d["label"]: d["count"] for _, d in graph.nodes(data=True) if d["kind"] == "item"}
    assert counts == rules.data.item_counts()
    assert (tmp_path / "r.graphml").read_text("utf-8").count("<node ") == len(graph)


def test_graphml_of_itemsets_with_attributes(tmp_path):
    tx = bk.transactions([["a\x1b", "b"]], attributes={"kind": {"b": "<x>"}, "price": {"b": 1.5}})
    bk.itemsets(tx, min_count=1, min_length=2).write(tmp_path / "i.graphml")
    graph = nx.read_graphml(tmp_path / "i.graphml")
    assert sorted(graph.edges) == [("i0", "p0"), ("i1", "p0")]
    assert graph.nodes["i0"] == {"label": "a\ufffd", "kind": "item", "count": 1}
    assert (graph.nodes["i1"]["item_kind"], graph.nodes["i1"]["price"]) == ("<x>", 1.5)


@pytest.mark.parametrize("verb", [bk.rules, bk.itemsets])
@pytest.mark.parametrize(
    "baskets", [tricky_baskets(), [[7, 10], [7, 10, -2]] * 4, [["a\n\tb"]] * 4]
)
def test_pmml_comes_back_exactly(verb, baskets, tmp_path):
    result = verb(baskets, min_count=4, max_length=3)
    result.write(tmp_path / "m.pmml")
    loaded = bk.load(tmp_path / "m.pmml")
    assert (type(loaded), loaded.total, loaded.notes) == (type(result), result.total, ())
    assert list(loaded) == list(result)


@pytest.mark.parametrize("ending", ["pmml", "graphml"])
def test_sequences_are_not_for_xml(ending, tmp_path):
    with pytest.raises(bk.BasketryError, match="not sequence patterns"):
        bk.sequences(["ab"], min_count=1).write(tmp_path / f"s.{ending}")


def test_pmml_refuses_a_label_that_xml_would_change(tmp_path):
    with pytest.raises(bk.BasketryError, match="control character"):
        itemsets([[0]], [1], ["a\x00"]).write(tmp_path / "i.pmml")


@pytest.mark.skipif(not shutil.which("java"), reason="pypmml needs Java, which is not on PATH")
def test_another_reader_scores_as_the_rules_do(rules, tmp_path):
    """pypmml ranks in the opposite of the stated order, so it is given the opposite.

    It is also asked for every rank, which shows all the rules that fire.
    """
    from pypmml import Model

    rules = rules.filter("count >= 7")
    rules.write(tmp_path / "r.pmml")
    rows, rng = list(rules), random.Random(1)
    every_rank = "".join(
        f'<OutputField name="all_{n}" dataType="string" feature="ruleId" rank="{n + 1}" '
        'algorithm="exclusiveRecommendation"/>'
        for n in range(150)
    )
    text = (tmp_path / "r.pmml").read_text(encoding="utf-8").replace("descending", "ascending")
    model = Model.fromString(text.replace("</Output>", f"{every_rank}</Output>"))
    try:
        for number in range(20):
            basket = set(rng.sample(TRICKY, rng.randint(1, 3)))
            for item in sorted(basket):
                scores = json.loads(
                    model.predict(json.dumps([{"transaction": str(number), "item": item}]))
                )[0]
            fired = {
                str(at): rule["confidence"]
                for at, rule in enumerate(rows, start=1)
                if set(rule["lhs"]) <= basket and set(rule["rhs"]) - basket
            }
            assert {scores.get(f"all_{n}") for n in range(150)} - {None} == set(fired)
            for rank, best in enumerate(sorted(fired.values(), reverse=True)[:3], start=1):
                assert scores[f"confidence_{rank}"] == fired[scores[f"ruleId_{rank}"]] == best
    finally:
        Model.close()


FOREIGN = """<?xml version="1.0" encoding="ISO-8859-1"?>
<PMML xmlns="http://www.dmg.org/PMML-4_1" version="4.1"><Header/>
<AssociationModel numberOfTransactions="30">
<Item id="z" value="thé"/><Item id="y" field="age" value="young"/>
<Itemset id="0"/><Itemset id="1"><ItemRef itemRef="z"/></Itemset>
<Itemset id="2"><ItemRef itemRef="y"/></Itemset>
<AssociationRule antecedent="1" consequent="2" support="0.2" confidence="0.6" lift="1.5"/>
<AssociationRule antecedent="0" consequent="2" support="0.4" confidence="0.4" lift="1"/>
</AssociationModel></PMML>"""


def load_text(text, folder, encoding="latin-1"):
    (folder / "other.xml").write_text(text, encoding=encoding)
    return bk.load(folder / "other.xml")


def test_pmml_from_another_tool(tmp_path):
    loaded = load_text(FOREIGN, tmp_path)
    assert loaded.to_polars().rows() == [(["thé"], ["age=young"], 6, 0.2, 0.6, 1.5)]
    assert loaded.notes == ("Rules with an empty side were left out: 1.",)
    prefixed = re.sub(r"<(/?)(?=[A-Z])", r"<\1p:", FOREIGN).replace("xmlns", "xmlns:p")
    repeated = FOREIGN.replace('<ItemRef itemRef="z"/>', '<ItemRef itemRef="z"/>' * 2)
    for text in (prefixed, repeated):
        assert list(load_text(text, tmp_path)) == list(loaded)
    assert "estimates" in load_text(FOREIGN.replace('"0.6"', '"0.61"'), tmp_path).notes[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</PMML>", "", "no element found"),
        ("AssociationModel", "TreeModel", "0 AssociationModel elements"),
        (' lift="1.5"', "", "lift or a consequent's support is missing"),
        (' confidence="0.6"', "", "attribute 'confidence' is missing"),
        ('support="0.2"', 'support="20"', "out of range"),
        ('"30"', '"0"', "numberOfTransactions is 0"),
        ('itemRef="z"', 'itemRef="q"', "no Item has the id 'q'"),
        ('antecedent="1"', 'antecedent="9"', "no Itemset has the id '9'"),
        ('Itemset id="0"', 'Itemset id="1"', "two Itemset elements"),
        ('<Itemset id="0"/>', '<ItemRef itemRef="z"/><Itemset id="0"/>', "outside any Itemset"),
        ("thé", "&outside;", "undefined entity"),
    ],
)
def test_faulty_pmml_is_refused(old, new, message, tmp_path):
    with pytest.raises(bk.BasketryError, match=message):
        load_text(FOREIGN.replace(old, new), tmp_path)


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
@pytest.mark.parametrize(
    "doctype",
    [
        '[<!ENTITY a "ha"><!ENTITY e "&a;&a;&a;">]',
        '[<!ENTITY e SYSTEM "{other}">]',
        '[<!ENTITY % p SYSTEM "{other}">%p;]',
        'SYSTEM "{other}"',
    ],
)
def test_entities_are_refused(doctype, encoding, tmp_path):
    (other := tmp_path / "other.txt").write_text("text")
    declared = f"<!DOCTYPE PMML {doctype.format(other=other.as_uri())}><PMML "
    text = FOREIGN.replace("<PMML ", declared).replace("thé", "&e;").replace("ISO-8859-1", encoding)
    with pytest.raises(bk.BasketryError, match="DOCTYPE"):
        load_text(text, tmp_path, encoding)
