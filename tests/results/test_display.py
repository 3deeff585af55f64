import pytest
from rich.cells import cell_len

from tests.results.samples import AWKWARD, itemsets, random_itemsets, rules, sequences


@pytest.fixture(autouse=True)
def _fixed_width(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")


def test_table_shows_settings_rows_and_notes():
    result = rules(settings={"min_count": 2, "top": None}, notes=("Mind the gap.",))
    lines = repr(result).splitlines()
    assert lines[0] == "3 rules from 10 baskets (min_count=2)"
    assert lines[1].split() == result.columns
    assert " ".join(lines[4].split()) == "bread, tea jam 3 0.3000 1.0000 1.1111"
    assert lines[-1] == "Mind the gap."
    assert "(min_count=2)" in result._repr_html_()
    assert "Mind the gap." in result._repr_html_()


def test_long_results_say_what_is_left_out(capsys):
    result, _ = random_itemsets(list("abcdef"), 1500)
    assert repr(result).endswith("... and 1,490 more")
    assert len(repr(result.head(20)).splitlines()) == 23
    result.show(100)
    assert capsys.readouterr().out.endswith("... and 1,400 more\n")


def test_long_patterns_say_what_is_left_out():
    assert "... 4,980 more" in repr(itemsets([list(range(5000))], [1], list(range(5000))))


def test_users_text_stays_text():
    hostile = "\x1b]0;<script>[red]:smile:\u202e"
    rows = [[code] for code in range(len(AWKWARD))]
    result = itemsets(rows, [1] * len(rows), AWKWARD, settings={"where": hostile}, notes=(hostile,))
    text, page = repr(result), result._repr_html_()
    assert text.replace("\n", "").isprintable()
    assert r"\x1b[31m[bold]<b>&" in text
    assert text.count(r"\x1b]0;<script>[red]:smile:\u202e") == 2
    assert '"a,b"' in text
    assert page.isprintable()
    assert "<script" not in page
    assert "[bold]&lt;b&gt;&amp;" in page


def test_narrow_terminal_cuts_no_number(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    assert ["bread,", "jam", "3", "0.3000", "1.0000", "1.1111"] in [
        line.replace("tea", "").split() for line in repr(rules()).splitlines()
    ]


def test_small_support_does_not_show_as_zero():
    assert "3.00e-07" in repr(itemsets([[0]], [3], ["a"], total=10**7))


def test_sequences_show_their_events():
    assert "{a, b} -> {c}" in repr(sequences())


@pytest.mark.parametrize("word", ["tea ", "緑茶 "])
def test_long_patterns_wrap_in_their_column(word, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    lines = repr(itemsets([[0], [1]], [7, 1234], [word * 20 + "end", "jam"], 2000)).splitlines()
    assert max(map(cell_len, lines)) == 40
    assert "".join(lines).count(word.strip()) == 20
    assert {cell_len(line) for line in lines if line.endswith(("0.0035", "0.6170"))} == {40}
