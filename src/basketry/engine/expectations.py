"""Compares rules with what their ancestor rules predict (Srikant and Agrawal, 1995).

An ancestor rule has groups in the place of some items. A rule is kept if it departs far enough from
each of its nearest kept ancestors. Rules are judged from the most general down, so the verdicts on
all ancestors are known by then.

A rule is stored as one set of *entries*, `2 * node + side`, and so the key of an ancestor is one
addition away. The walk up raises entries from left to right, which reaches each combination once,
and turns back at a kept rule: whatever lies beyond that is not nearest.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.columns import Chunk, Ragged, slices_of
from basketry.engine.compiling import inline, kernel
from basketry.engine.set_index import ABSENT, SetIndex, find_stored, index_sets, items_at
from basketry.engine.spans import Ints

_STEP_LOOKUPS = 1 << 21
_FIRST_HITS = 16
# Products beyond this are rounded, so a ratio that ties may come out a little short.
_EXACT_FLOATS = 2.0**53
_ROUNDING = 1e-14


class Forest(NamedTuple):
    """The nodes. The last two tables have a run of one value per node for each level."""

    counts: Ints
    levels: Ints
    parent_starts: Ints
    parents: Ints
    lineages: Ints  # The node itself or its ancestor on the level, if any.
    standing: Ints  # What stands for it there. Empty if rules mix levels.


class Verdicts(NamedTuple):
    """For each rule. The last four are about the nearest ancestor that it departs from least."""

    kept: Ints
    ancestors: Ints
    interest: Ints
    expected_counts: Ints
    expected_confidences: Ints


class _Task(NamedTuple):
    rules: SetIndex
    lhs_counts: Ints
    order: Ints
    min_interest: float
    keep_below: bool


class _Walk(NamedTuple):
    entries: Ints
    trail: Ints  # Three numbers for each step up: its position, parent number and former entry.
    hit_rows: Ints  # The kept ancestors that were met,
    hit_entries: Ints  # and their entries, in the order of the rule's own.


def judge_rules(
    rules: Chunk, forest: Forest, depths: Ints, min_interest: float, keep_below: bool
) -> Verdicts:
    """`depths` has a number for each rule that is greater than that of its ancestors."""
    n_rules, sets = len(depths), _as_entries(rules["lhs"], rules["rhs"])
    index = index_sets({"items": sets, "count": rules["count"]})
    index = index._replace(keys=np.pad(index.keys, (0, 2 * len(forest.counts)), constant_values=1))
    order = np.argsort(depths.astype(np.min_scalar_type(depths.max(initial=0))), kind="stable")
    task = _Task(index, rules["lhs_count"], order, min_interest, keep_below)
    measures = (np.full(n_rules, np.nan) for _ in range(3))
    verdicts = Verdicts(np.zeros(n_rules, np.bool_), np.full(n_rules, ABSENT), *measures)
    longest, n_hits, done = int(sets.lengths.max(initial=0)), _FIRST_HITS, 0
    while done < n_rules:
        sizes = longest, 3 * (int(depths.max()) + 1), n_hits, n_hits * longest
        walk = _Walk(*(np.empty(size, np.int64) for size in sizes))
        before, done = done, _judge(task, forest, walk, verdicts, done)
        n_hits *= 2 if done == before else 1
    return verdicts


def _as_entries(lhs: Ragged, rhs: Ragged) -> Ragged:
    sets = Ragged(lhs.offsets + rhs.offsets, np.empty(len(lhs.values) + len(rhs.values), np.int32))
    for first, stop in slices_of(sets):
        _join_sides(lhs.offsets, lhs.values, rhs.offsets, rhs.values, sets.values, first, stop)
    return sets


@kernel
def _join_sides(
    lhs_offsets: Ints, lhs: Ints, rhs_offsets: Ints, rhs: Ints, entries: Ints, first: int, stop: int
) -> None:
    for row in range(first, stop):
        for place in range(lhs_offsets[row], lhs_offsets[row + 1]):
            entries[place + rhs_offsets[row]] = 2 * lhs[place]
        for place in range(rhs_offsets[row], rhs_offsets[row + 1]):
            entries[place + lhs_offsets[row + 1]] = 2 * rhs[place] + 1


@kernel
def _judge(task: _Task, forest: Forest, walk: _Walk, verdicts: Verdicts, done: int) -> int:
    """Go on from rule `order[done]`. Stops after a step's work, or where the hits lack room."""
    lookups = 0
    while done < len(task.order) and lookups < _STEP_LOOKUPS:
        row = task.order[done]
        if len(forest.standing):
            n_hits, steps = _climb_by_level(task.rules, forest, walk, verdicts.kept, row)
        else:
            n_hits, steps = _climb(task.rules, forest, walk, verdicts.kept, row)
        if n_hits > len(walk.hit_rows):
            break
        _weigh(task, forest, walk, n_hits, verdicts, row)
        lookups += steps + n_hits * n_hits + 1
        done += 1
    return done


@inline
def _climb(rules: SetIndex, forest: Forest, walk: _Walk, kept: Ints, row: int) -> tuple[int, int]:
    """List kept ancestors, among them all the nearest. Returns their number and the steps taken."""
    own, key, trail = items_at(rules, row), rules.set_keys[row], walk.trail
    entries = walk.entries[: len(own)]
    entries[:] = own
    top = position = choice = n_hits = steps = 0
    while position < len(own) or top:
        if position == len(own):
            top -= 3
            position, choice, entry = trail[top], trail[top + 1] + 1, trail[top + 2]
            key += rules.keys[entry] - rules.keys[entries[position]]
            entries[position] = entry
        entry = entries[position]
        place = forest.parent_starts[entry >> 1] + choice
        if place == forest.parent_starts[(entry >> 1) + 1]:
            position, choice = position + 1, 0
            continue
        trail[top], trail[top + 1], trail[top + 2] = position, choice, entry
        entries[position] = 2 * forest.parents[place] + (entry & 1)
        key += rules.keys[entries[position]] - rules.keys[entry]
        top, choice, steps = top + 3, 0, steps + 1
        if _note_if_kept(rules, walk, kept, key, entries, n_hits):
            position, n_hits = len(own), n_hits + 1
    return n_hits, steps


@inline
def _climb_by_level(
    rules: SetIndex, forest: Forest, walk: _Walk, kept: Ints, row: int
) -> tuple[int, int]:
    """Where rules keep to one level each, a level holds at most one ancestor."""
    own, n_nodes, n_hits = items_at(rules, row), len(forest.counts), 0
    entries = walk.entries[: len(own)]
    for start in range(0, len(forest.standing), n_nodes):
        key = changes = 0
        for position, entry in enumerate(own):
            entries[position] = 2 * forest.standing[start + (entry >> 1)] + (entry & 1)
            key += rules.keys[entries[position]]
            changes += entries[position] != entry
        if changes:
            n_hits += _note_if_kept(rules, walk, kept, key, entries, n_hits)
    return n_hits, len(forest.standing) // n_nodes


@inline
def _note_if_kept(
    rules: SetIndex, walk: _Walk, kept: Ints, key: int, entries: Ints, n_hits: int
) -> bool:
    row = find_stored(rules, key)
    if row == ABSENT or not kept[row] or len(items_at(rules, row)) != len(entries):
        return False
    for stored in items_at(rules, row):
        is_there = False
        for entry in entries:
            is_there |= entry == stored
        if not is_there:
            return False
    if n_hits < len(walk.hit_rows):
        walk.hit_rows[n_hits] = row
        walk.hit_entries[n_hits * len(entries) :][: len(entries)] = entries
    return True


@inline
def _is_nearest(forest: Forest, walk: _Walk, n_hits: int, length: int, hit: int) -> bool:
    """With several hierarchies, a rule can be met more than once, with its entries swapped."""
    row = walk.hit_rows[hit]
    for upper in range(n_hits):
        if walk.hit_rows[upper] == row:
            for lower in range(n_hits):
                if walk.hit_rows[lower] != row and _is_above(forest, walk, length, upper, lower):
                    return False
    return True


@inline
def _is_above(forest: Forest, walk: _Walk, length: int, upper: int, lower: int) -> bool:
    for position in range(length):
        group = walk.hit_entries[upper * length + position] >> 1
        node = walk.hit_entries[lower * length + position] >> 1
        if forest.lineages[forest.levels[group] * len(forest.counts) + node] != group:
            return False
    return True


@inline
def _weigh(
    task: _Task, forest: Forest, walk: _Walk, n_hits: int, verdicts: Verdicts, row: int
) -> None:
    own, count = items_at(task.rules, row), float(task.rules.counts[row])
    least = np.inf
    for hit in range(n_hits):
        if not _is_nearest(forest, walk, n_hits, len(own), hit):
            continue
        ancestor = walk.hit_rows[hit]
        # Each expectation is a quotient of two products, to be divided just once.
        count_above = float(task.rules.counts[ancestor])
        confidence_above = count_above
        count_below, confidence_below = 1.0, float(task.lhs_counts[ancestor])
        for position, entry in enumerate(own):
            raised = walk.hit_entries[hit * len(own) + position]
            if raised != entry:
                part, whole = forest.counts[entry >> 1], forest.counts[raised >> 1]
                count_above, count_below = count_above * part, count_below * whole
                if entry & 1:
                    confidence_above *= part
                    confidence_below *= whole
        departure, interest = _departure(count * count_below, count_above, task.keep_below)
        expected = task.lhs_counts[row] * confidence_above
        factor, ratio = _departure(count * confidence_below, expected, task.keep_below)
        if factor > departure:
            departure, interest = factor, ratio
        if departure < least:
            least, verdicts.ancestors[row], verdicts.interest[row] = departure, ancestor, interest
            verdicts.expected_counts[row] = count_above / count_below
            verdicts.expected_confidences[row] = confidence_above / confidence_below
    verdicts.kept[row] = least >= task.min_interest


@inline
def _departure(observed: float, expected: float, counts_below: bool) -> tuple[float, float]:
    """The factor to hold against `min_interest`, and the plain ratio."""
    ratio = observed / expected
    factor = max(ratio, expected / observed) if counts_below else ratio
    return factor * (1 + _ROUNDING * (max(observed, expected) > _EXACT_FLOATS)), ratio
