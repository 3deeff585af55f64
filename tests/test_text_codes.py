"""Texts get the codes that a dict would give them, from every kind of source."""

import random

import polars as pl
import pyarrow as pa
import pytest

import basketry as bk
from basketry.data import lists, texts
from basketry.data.texts import MISSING, TextCodes
from tests.test_reading_files import baskets_of

pytestmark = pytest.mark.kernels


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    monkeypatch.setattr(texts, "_PIECE_CELLS", 50)
    monkeypatch.setattr(texts, "_PIECE_CHARACTERS", 300)
    monkeypatch.setattr(lists, "_PIECE_ROWS", 7)


def words(seed, size=4000):
    """Of every length up to 40, and many that differ in one character only."""
    rng = random.Random(seed)

    def word():
        letters = ["a"] * rng.randrange(41)
        if letters:
            letters[rng.randrange(len(letters))] = rng.choice("ab\0\u00e9\U0001f375")
        return "".join(letters)

    return [word() for _ in range(size)]


def numbered(cells):
    known = {}
    codes = [MISSING if cell is None else known.setdefault(cell, len(known)) for cell in cells]
    return codes, list(known)


@pytest.mark.parametrize("seed", range(3))
def test_columns_however_they_are_stored(seed):
    whole = pl.Series(words(seed))
    columns = [
        whole,
        whole[17:3000],
        whole.clear(),
        whole.clear(3),
        whole.reverse(),
        whole.filter(whole.str.len_bytes() < 12),
        whole.set(whole.str.contains("b"), None),
        whole.str.slice(1),
        pl.concat([whole[2000:], whole.clear(), pl.Series(words(9))[5:]]),
        pl.concat([whole[at : at + 1] for at in range(300)]),
        pl.Series(pa.array(words(seed))[9:]),
    ]
    for column in columns:
        coder = TextCodes()
        found = coder.of_column(column).tolist(), coder.texts("word").to_list()
        assert found == numbered(column.to_list())


@pytest.mark.parametrize("seed", range(3))
def test_rows_of_text_and_of_objects(seed):
    rng, cells = random.Random(seed), words(seed, 300)
    rows = [rng.choices(cells, k=rng.choice([0, 0, 1, 5, 40])) for _ in range(200)]
    coder, filled = TextCodes(), [list(filter(None, row)) for row in rows]
    found = coder.of_rows("\n".join(map(";".join, rows)), ";")
    assert found.lengths.tolist() == list(map(len, filled))
    expected = numbered(cell for row in filled for cell in row)
    assert (found.values.tolist(), coder.texts("word").to_list()) == expected
    for source in (rows, [(None, *row) for row in rows], map(set, rows), map(iter, rows)):
        assert list(map(set, baskets_of(bk.transactions(source)))) == list(map(set, filled))


@pytest.mark.parametrize("odd", [[1], [b"a"], ["\ud800"], "ab"])
def test_a_late_row_that_is_no_list_of_texts_is_refused(odd):
    with pytest.raises(bk.BasketryError):
        bk.transactions([["a", "b"]] * 20 + [odd])


def test_a_basket_that_changes_while_it_is_read_moves_no_other(monkeypatch):
    rows, of_objects = [["gin", "tonic"], ["jam"], ["tea"]], TextCodes.of_objects

    def as_another_thread(coder, items):
        rows[0].clear()
        return of_objects(coder, items)

    monkeypatch.setattr(TextCodes, "of_objects", as_another_thread)
    assert baskets_of(bk.transactions(rows)) == [["gin", "tonic"], ["jam"], ["tea"]]


def test_a_sequence_that_changes_while_it_is_read_stays_within_its_events(monkeypatch):
    rows = [[["gin"], ["tonic"]], [["jam"], ["tea"]]]
    monkeypatch.setattr("basketry.data.sequences.walk_small_integers", lambda *_: rows[0].clear())
    assert bk.histories(rows).sequences.offsets.tolist() == [0, 0, 2]
