"""The figures hold the result's numbers, say what they leave out, and keep labels as text."""

import json
import shlex
import sys
from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest

import basketry as bk
from basketry.report.choosing import ranked
from basketry.report.plots.style import lift_colours
from benchmarks.browser import CHROMIUM, MISSING, QUIET
from tests.results.samples import TRICKY, tricky_baskets

PLOT = "document.querySelector('.plotly-graph-div')"


def subtitle(figure):
    return figure.layout.title.subtitle.text


def bare(text):
    """A label without the line breaks and quotes that a figure may add."""
    return "".join(text.split()).replace('"', "")


def test_item_frequency(shop):
    figure = shop.plot(top=5)
    labels, counts = zip(*list(shop.item_counts().items())[:5], strict=True)
    assert figure.layout.yaxis.ticktext == labels
    assert list(figure.data[0].x) == [count / len(shop) for count in counts]
    assert subtitle(figure).startswith(f"5 of {len(shop.item_counts())} items")


def test_scatter(rules):
    figure, best = rules.plot(top=7, by="lift"), rules.best(7, "lift")
    assert list(figure.data[0].x[::-1]) == best["support"].to_list()
    assert list(figure.data[0].y[::-1]) == best["confidence"].to_list()
    assert 10 ** figure.data[0].marker.color[::-1] == pytest.approx(best["lift"].to_numpy())
    assert subtitle(figure) == f"7 of {len(rules):,} rules: the best by lift."
    assert subtitle(rules.plot()) == f"All {len(rules):,} rules."


@pytest.mark.parametrize(
    ("lifts", "ticks"),
    [([6, 60.3], "7 10 15 20 30 50"), ([0, 0.9, 2000], "1 10 100 1,000"), ([4 / 3], "1.33")],
)
def test_the_scale_of_lift_has_round_ticks(lifts, ticks):
    assert lift_colours(np.array(lifts))["colorbar"]["ticktext"] == ticks.split()


def test_graph_points_at_right_sides_and_overlaps_nothing(rules):
    one = bk.rules([["a", "b", "c"]], min_count=1, min_length=3, where="lhs == {'a', 'b'}")
    notes = one.plot("graph").layout.annotations
    centres = {note.text: np.array([note.x, note.y]) for note in notes if note.text}
    (head,) = [np.array([note.x, note.y]) for note in notes if note.arrowhead]
    assert min(centres, key=lambda name: np.hypot(*(centres[name] - head))) == "c"
    figure = rules.plot("graph", top=25)
    boxes = [note for note in figure.layout.annotations if note.text]
    assert all(abs(a.x - b.x) >= 149 or abs(a.y - b.y) >= 90 for a, b in combinations(boxes, 2))
    assert len(set(zip(figure.data[0].x, figure.data[0].y, strict=True))) == 25
    assert subtitle(figure).startswith(f"25 of {len(rules):,} rules")


def test_matrix_groups_left_sides_that_lead_the_same_way():
    baskets = [[left, "x"] for left in "abc"] * 3 + [[left, "y"] for left in "de"] * 2
    rules = bk.rules(baskets, min_count=1, min_confidence=1)
    figure = rules.plot("matrix", top=2)
    assert figure.layout.yaxis.ticktext == ("2 rules: d, e", "3 rules on 3 items, such as a, b")
    assert [figure.layout.xaxis.ticktext[x] for x in figure.data[0].x] == ["y", "x"]
    assert 10 ** figure.data[0].marker.color == pytest.approx([13 / 4, 13 / 9])


def test_hierarchy_counts_a_group_once_in_a_basket(shop, rules):
    boxes = rules.plot("hierarchy").data[0]
    place = boxes.labels.index
    assert boxes.parents[place("brie")] == boxes.ids[place("Cheese")]
    assert boxes.values[place("brie")] == shop.item_counts()["brie"]
    about = boxes.hovertext[place("Dairy")]
    assert f"{shop.at_level('department').item_counts()['Dairy']:,} baskets" in about
    reaching = rules.filter("'Dairy' in department")
    assert about.endswith(f"in {len(reaching):,} rules")


def test_flow_has_a_band_for_each_pattern():
    histories = ["abc", "abc", "ab", "ba"]
    figure = bk.sequences(histories, min_count=2).plot()
    link, labels = figure.data[0].link, figure.data[0].node.label
    bands = zip(link.source, link.target, link.value, strict=True)
    found = sorted(f"{labels[a]}{labels[b]}{n}" for a, b, n in bands)
    assert found == ["ab2", "ab3", "ac2", "bc2", "bc2"]
    assert subtitle(figure).startswith("4 of 7 sequence patterns")
    assert bk.sequence_rules(histories, min_count=3).plot().data[0].link.value == (3,)


@pytest.mark.xdist_group("browser")
def test_labels_stay_text_in_a_browser(visit, tmp_path):
    tx = bk.transactions(tricky_baskets(), taxonomy=dict.fromkeys(TRICKY, "<b>all"))
    rules = bk.rules(tx, min_count=4, max_length=2)
    others = [rules.plot(kind) for kind in ("graph", "matrix", "hierarchy")]
    others.append(bk.sequences(list(pairwise(TRICKY)), min_count=1).plot())
    tx.plot("items", tmp_path / "plot.html", title="<i>=1+1")
    page = visit(tmp_path / "plot.html")
    assert page.text_content(".gtitle") == "<i>=1+1"
    draw = f"async (figure) => {{ await Plotly.newPlot({PLOT}, figure) }}"
    for figure in [None, *others]:
        if figure:
            page.evaluate(draw, json.loads(figure.to_json()))
        texts = page.locator("svg text").all_text_contents()
        assert set(map(bare, TRICKY)) <= set(map(bare, texts))
    page.evaluate(draw, json.loads(rules.filter("'</script><!--' in lhs").plot().to_json()))
    page.evaluate(f"Plotly.Fx.hover({PLOT}, [{{curveNumber: 0, pointNumber: 0}}])")
    assert page.text_content(".hovertext").startswith("</script><!--→")
    assert page.evaluate("window.broken") is None


@pytest.mark.skipif(CHROMIUM is None or sys.platform == "win32", reason=MISSING)
def test_an_image_file(tmp_path, monkeypatch):
    quiet = tmp_path / "chromium"
    quiet.write_text(f'#!/bin/sh\nexec {shlex.join([CHROMIUM, *QUIET])} "$@"\n')
    quiet.chmod(0o755)
    monkeypatch.setenv("BROWSER_PATH", str(quiet))
    bk.transactions(tricky_baskets()).plot("items", tmp_path / "items.svg")
    assert set(TRICKY) <= set(ElementTree.parse(tmp_path / "items.svg").getroot().itertext())


@pytest.mark.parametrize("kind", ["scatter", "graph", "items"])
def test_itemsets_and_integer_labels(kind):
    assert subtitle(bk.itemsets([[1, 2], [1]], min_count=1).plot(kind)).startswith("All")


def test_mistakes_are_explained(shop, rules, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kaleido", None)
    for call, message in [
        (lambda: rules.plot("grpah"), "Did you mean 'graph'"),
        (lambda: rules.plot("flow"), "does not show rules"),
        (lambda: shop.plot("graph"), "mine first"),
        (lambda: rules.plot("graph", top=10**6), "at most 100"),
        (lambda: rules.plot("graph", "a.gif"), "must end in"),
        (lambda: rules.plot("items", tmp_path / "a.png"), "pip install kaleido"),
        (lambda: rules.head(0).plot(), "no rules to plot"),
        (lambda: bk.transactions([["a"]]).plot("hierarchy"), "taxonomy="),
        (lambda: bk.sequences(["a"], min_count=1).plot(), "two events"),
    ]:
        with pytest.raises(bk.BasketryError, match=message):
            call()


def test_negative_rules_keep_the_ranking_of_their_top():
    baskets = [["cola"]] * 30 + [["tea"]] * 30 + [["cola", "jam"]] * 5 + [["jam"]] * 30
    rules = bk.rules(baskets, min_count=5, max_length=2, negative=True, top=6, by="lift")
    assert rules["lift"].max() > 0
    assert ranked(rules, 2, None)[0]["lift"].to_list() == [0, 0]
