"""The baskets behind sequence patterns."""

from itertools import pairwise

import polars as pl
import pytest

import basketry as bk
from tests import sequence_oracle as oracle
from tests.test_sequence_search import GAPS, as_histories, random_rows


@pytest.mark.kernels
@pytest.mark.parametrize("gaps", GAPS, ids=str)
def test_each_holder_shows_a_match_that_ends_soonest(gaps):
    rows = random_rows(GAPS.index(gaps), n_events=9, n_items=3)
    options = {"min_count": 1, "max_length": 3, **gaps}
    patterns = bk.sequences(as_histories(rows), **options)
    rules = bk.sequence_rules(as_histories(rows), **options)
    for result in (patterns, rules):
        for number, found in list(enumerate(result))[::3]:
            pattern = found.get("sequence") or [*found["lhs"], found["rhs"]]
            listed = result.baskets(number).group_by("sequence", maintain_order=True).agg("event")
            matches = [oracle.matches(row, pattern, **gaps) for row in rows]
            assert listed["sequence"].to_list() == [n for n, some in enumerate(matches) if some]
            for holder, events in listed.rows():
                row = rows[holder]
                assert events[-1] == min(last for _, last in matches[holder])
                assert all(set(one) <= row[at][1] for one, at in zip(pattern, events, strict=True))
                assert all(oracle.may_follow(row, events[0], *s, **gaps) for s in pairwise(events))


def test_an_event_lists_the_baskets_that_it_was_merged_from():
    lines = [("r1", "bo", 25, "ink"), ("r2", "al", 1, "tv"), ("r3", "bo", 3, "pc")]
    lines += [("r4", "bo", 12, "tv"), ("r5", "bo", 4, "mouse"), ("r6", None, 1, "pc")]
    table = pl.DataFrame(lines, ["event", "who", "day", "item"], orient="row")
    tx = bk.transactions(table, basket="event", item="item", customer="who", time="day")
    found = bk.sequences(bk.histories(tx, resolution="10 units"), min_count=1)
    row = found["sequence"].to_list().index([["mouse", "pc"], ["ink"]])
    assert found.baskets(row).select("event", "position", "event_id", "time").rows() == [
        (0, 2, "r3", 3),
        (0, 4, "r5", 4),
        (2, 0, "r1", 25),
    ]


def test_baskets_need_the_data_and_a_row(tmp_path):
    found = bk.sequences(["xy"], min_count=1)
    found.write(tmp_path / "found.parquet")
    with pytest.raises(bk.BasketryError, match="Mine them again"):
        bk.load(tmp_path / "found.parquet").baskets(0)
    with pytest.raises(bk.BasketryError, match="below 3"):
        found.baskets(3)
