"""The report, driven in Chromium. What it shows is compared with the result's own methods."""

import csv
import json
from itertools import combinations

import pytest
from playwright.sync_api import expect

import basketry as bk
from tests.results.samples import TRICKY, tricky_baskets

pytestmark = pytest.mark.xdist_group("browser")

VIEWS = """() => [
    document.querySelector('#rules tbody').textContent,
    document.querySelector('#network').innerHTML,
    document.querySelector('#scatter').toDataURL(),
    document.querySelector('#matrix').innerHTML,
]"""
# The text of the download, without the browser's costly saving of it.
CSV = """() => {
    let saved;
    URL.createObjectURL = (blob) => ((saved = blob), "");
    HTMLAnchorElement.prototype.click = () => {};
    document.querySelector('#download').click();
    return saved.text();
}"""


@pytest.fixture
def show(visit, tmp_path):
    def shown(result, width=1366, **options):
        result.report(tmp_path / "report.html", **options)
        return visit(tmp_path / "report.html", width)

    return shown


def parsed(text):
    rows = csv.DictReader(text.splitlines())
    return [{name: json.loads(cell) for name, cell in row.items()} for row in rows]


def downloaded(page):
    return parsed(page.evaluate(CSV))


def assert_holds(page, expected, of):
    expect(page.locator("#matched")).to_contain_text(f"{len(expected):,} of {len(of):,} rules")
    found = downloaded(page)
    assert 0 < len(found) == len(expected)
    assert all(rule in found for rule in expected)


def test_each_filter_changes_the_table_and_every_plot(show, rules):
    page = show(rules)
    before = page.evaluate(VIEWS)
    for act, condition in [
        (lambda: page.fill("#limit-confidence", "80"), "confidence >= 0.8"),
        (lambda: page.fill("#limit-length", "0"), "length <= 2"),
        (lambda: page.fill("#search", "BASIL"), "'basil' in items"),
        (lambda: page.get_by_role("checkbox", name="Dairy").check(), "'Dairy' in department"),
    ]:
        page.evaluate("document.querySelector('#reset').click()")
        act()
        assert_holds(page, rules.filter(condition), rules)
        assert all(old != new for old, new in zip(before, page.evaluate(VIEWS), strict=True))
    page.select_option(".chip select", "rhs")
    page.fill("#limit-confidence", "40")
    assert_holds(page, rules.filter("'Dairy' in rhs.department and confidence >= 0.4"), rules)
    page.click("#reset")
    expect(page.locator("#matched")).to_have_text(f"{len(rules):,} rules")
    for name in ("count", "lift"):
        page.fill(f"#limit-{name}", "12")
        least = page.inner_text(f"label[for=limit-{name}] output").rstrip("\N{MULTIPLICATION SIGN}")
        assert_holds(page, rules.filter(f"{name} >= {least}"), rules)
        page.click("#reset")
    page.fill("#search", "no such thing")
    expect(page.locator("#rows-shown")).to_have_text("No rule matches.")


def test_sorting_and_paging(show, rules):
    page = show(rules.with_columns("leverage"))

    def counts():
        return list(map(int, page.locator("#rules td.count").all_inner_texts()))

    falling = rules.sort("count")["count"].to_list()
    page.click("th.count button")
    assert counts() == falling[:15]
    page.click("#next")
    assert counts() == falling[15:30]
    page.click("th.count button")
    assert counts() == falling[::-1][:15]
    page.click("th.leverage button")
    leverages = [rule["leverage"] for rule in downloaded(page)]
    assert leverages == rules.sort("leverage")["leverage"].to_list()
    page.click("th.rhs button")
    assert page.locator("#rules td.rhs bdi").first.inner_text() == rules.sort("rhs")["rhs"][0][0]


def test_the_plots_and_the_picker_pick(show, rules):
    page = show(rules)
    page.get_by_role("button", name="Open Dairy").click()
    page.get_by_role("button", name="Open Cheese").click()
    page.get_by_role("checkbox", name="brie").check()
    assert_holds(page, rules.filter("'brie' in items"), rules)
    page.locator("#network g", has_text="crackers").click()
    assert_holds(page, rules.filter("{'brie', 'crackers'} <= set(items)"), rules)
    page.click("#reset")
    dot = page.locator("#matrix button").first
    left, right = dot.get_attribute("title").partition(":")[0].split(" → ")
    dot.click()
    assert_holds(page, rules.filter(f"{left!r} in lhs and {right!r} in rhs"), rules)
    page.click("#scatter", position=page.evaluate("({x: dots[0].across, y: dots[0].down})"))
    expect(page.locator("#detail .rhs")).to_contain_text(right)


def test_a_rule_in_words_and_in_four_counts(show):
    baskets = [["gin", "tonic"]] * 6 + [["gin"]] * 2 + [["tonic"]] * 3 + [["tea"]] * 19
    page = show(bk.rules(baskets, min_count=2, min_confidence=0.7))
    said = "Of the 8 baskets with gin, 75% also hold tonic, against 30% of all baskets."
    expect(page.locator("#findings")).to_contain_text(said)
    page.locator("#rules tbody tr").press("Enter")
    cells = page.locator(".fourfold td").all_inner_texts()
    assert list(map(int, cells)) == [6, 2, 8, 3, 19, 22, 9, 21, 30]
    expect(page.locator("#detail")).to_contain_text("about 2.4 would be expected")
    spans = [[0.52, 0.9], [1], [0, 0.02], [0.05, 1]]
    assert page.evaluate("(spans) => spans.map(confidenceTicks)", spans) == [
        [0.5, 0.6, 0.7, 0.8, 0.9],
        [0.99, 1],
        [0, 0.01, 0.02],
        [0, 0.2, 0.4, 0.6, 0.8, 1],
    ]


def test_rolling_up_and_drilling_down(show, shop, rules):
    page = show(rules)
    page.get_by_role("button", name="department", exact=True).click()
    least = rules["count"].min()
    upper = bk.rules(shop.at_level("department"), min_count=least, max_length=2)
    assert sorted(map(str, map(numbers_as_floats, downloaded(page)))) == sorted(
        map(str, map(numbers_as_floats, upper))
    )
    row = page.locator("#rules tbody tr").first
    left, right = row.locator("bdi").all_inner_texts()
    row.click()
    page.get_by_role("button", name="Drill down to item").click()
    under = f"lhs.department == {left!r} and rhs.department == {right!r}"
    assert_holds(page, rules.filter(under), rules)
    row.click()
    page.get_by_role("button", name="Roll up to department: 1 rule").click()
    assert page.locator("#rules tbody bdi").all_inner_texts() == [left, right]


def test_results_that_have_levels_of_their_own(show, shop):
    each = bk.rules(shop, levels="each", min_count=[400, 100, 30], max_length=2)
    page = show(each)
    assert page.locator(".tiles dd").all_inner_texts()[1] == str(len(shop.item_counts()))
    for level, name in enumerate(["department", "category", "item"], start=1):
        page.get_by_role("button", name=name, exact=True).click()
        expect(page.locator("#matched")).to_have_text(
            f"{len(each.filter(f'level == {level}'))} rules"
        )
    cross = bk.rules(shop, levels="cross", min_count=50, max_length=2)
    page = show(cross)
    page.fill("#search", "buns beef")
    expect(page.locator("#matched")).to_contain_text("2 of")
    page.locator("#rules tbody tr").first.click()
    sides = page.locator("#detail .rule bdi").all_inner_texts()
    page.get_by_role("button", name="above and below").click()
    found = [[*rule["lhs"], *rule["rhs"]] for rule in downloaded(page)]
    above = [[*rule["lhs"], *rule["rhs"]] for rule in cross.drill_up(*sides)]
    assert above
    assert sorted(found) == sorted([sides, *above])


def numbers_as_floats(rule):
    return [value if isinstance(value, list) else float(value) for value in rule.values()]


def test_labels_stay_text(show):
    groups = {label: f"{label} <i>group" for label in TRICKY}
    rules = bk.rules(bk.transactions(tricky_baskets(), taxonomy=groups), min_count=4, max_length=2)
    page = show(rules, title="</title><script>window.broken=1</script>")
    assert page.title() == page.inner_text("h1") == "</title><script>window.broken=1</script>"
    assert set(page.locator(".bars bdi").all_inner_texts()) == set(TRICKY)
    assert set(page.locator("#matrix tbody bdi").all_inner_texts()) == set(TRICKY)
    assert set(page.locator("#network title").all_text_contents()) == set(TRICKY)
    assert set(page.locator("#picker bdi").all_inner_texts()) == set(groups.values())
    page.fill("#search", "</script><!--")
    assert_holds(page, rules.filter("'</script><!--' in items"), rules)
    page.locator("#rules tbody tr").first.click()
    assert page.evaluate("[window.broken, document.images.length, document.scripts.length]") == [
        None,
        0,
        2,
    ]


@pytest.mark.parametrize("width", [360, 1366])
def test_long_names_fit_and_do_not_overlap(show, shop, width):
    long = shop.recode(shop.labels.str.to_uppercase() + " IN A VERY LARGE BOX_WITH_RED_POLKADOTS")
    page = show(bk.rules(long, min_count=15, min_confidence=0.2), width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    boxes = page.locator("#network rect").evaluate_all(
        "(all) => all.map((box) => box.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) > 4
    for a, b in combinations(boxes, 2):
        assert any(
            a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at]
            for at, size in (("x", "width"), ("y", "height"))
        )


def test_a_subset_is_called_one(show, rules):
    page = show(rules, max_rules=20, by="count")
    expect(page.locator("#remark")).to_contain_text(f"best 20 of {len(rules):,} rules, by count")
    with page.expect_download() as download:
        page.click("#download")
    assert parsed(download.value.path().read_text("utf-8-sig")) == list(rules.best(20, "count"))


def test_unusual_results_open(show, shop, rules, tmp_path):
    expect(show(bk.rules(shop, min_count=3999)).locator("main")).to_contain_text("Rules begin at")
    rules.write(tmp_path / "saved.parquet")
    negative = bk.rules([[1]] * 30 + [[2]] * 30, min_count=5, negative=True)
    for result, n in [
        (bk.load(tmp_path / "saved.parquet"), len(rules)),
        (bk.itemsets([[1, 2]], min_count=1), 2),
        (negative, len(negative)),
    ]:
        expect(show(result).locator("#matched")).to_contain_text(f"{n:,} rule")


def test_a_notebook_shows_it_in_a_frame(visit, rules, tmp_path):
    cell = f'<meta charset="utf-8">{rules.report()._repr_html_()}'
    (tmp_path / "cell.html").write_text(cell, encoding="utf-8")
    frame = visit(tmp_path / "cell.html").frame_locator("iframe")
    expect(frame.locator("#matched")).to_have_text(f"{len(rules):,} rules")
    expect(frame.locator("#network circle").first).to_be_visible()


def test_what_cannot_be_reported_is_refused(rules, tmp_path):
    with pytest.raises(bk.BasketryError, match=r"in \.html"):
        rules.report(tmp_path / "sales.csv")
    with pytest.raises(bk.BasketryError, match="at most 1,000,000"):
        rules.report(max_rules=10**7)
    with pytest.raises(bk.BasketryError, match="not sequence patterns"):
        bk.sequences(["ab"], min_count=1).report()
