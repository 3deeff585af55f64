"""Ranks items for baskets by the summed votes of one-to-one rules.

Each item of a basket votes for the right sides of its rules. Votes are integers, so a sum does not
depend on the order of the basket's items. Only the items that get a vote are looked at, and the
best of them are kept in a short sorted list.

Invariant: between two baskets, every entry of `Tally.sums` is zero.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.columns import Ragged
from basketry.engine.compiling import inline, kernel
from basketry.engine.spans import Ints

NOTHING = -1
_STEP_PLACES = 1 << 16


class Ballot(NamedTuple):
    """The rules of item `i` are those from `offsets[i]` up to `offsets[i + 1]`."""

    offsets: Ints
    targets: Ints
    votes: Ints
    """For each rule, a positive int64."""
    popular: Ints
    """The items that may fill a gap, best first."""
    places: Ints
    """Each item's place by popularity, which breaks ties."""


class Tally(NamedTuple):
    """Work space, with an entry for each item."""

    sums: Ints
    reasons: Ints
    voted: Ints


class Ranking(NamedTuple):
    """`k` entries for each basket, best first."""

    items: Ints
    """NOTHING where the items ran out."""
    sums: Ints
    reasons: Ints
    """The rule with the largest vote, or NOTHING for an item that fills a gap."""


def rank_items(ballot: Ballot, baskets: Ragged, k: int) -> Ranking:
    """The best `k` items that each basket lacks. Negative and repeated codes are ignored."""
    size, n_items = len(baskets) * k, len(ballot.places)
    ranking = Ranking(np.full(size, NOTHING), np.zeros(size, np.int64), np.full(size, NOTHING))
    tally = Tally(*(np.zeros(n_items, np.int64) for _ in Tally._fields))
    step = _STEP_PLACES // max(k * k, 16) + 1
    for first in range(0, len(baskets) if k else 0, step):
        stop = min(first + step, len(baskets))
        _rank(ballot, baskets.offsets, baskets.values, first, stop, k, tally, ranking)
    return ranking


@kernel
def _rank(
    ballot: Ballot,
    offsets: Ints,
    codes: Ints,
    first: int,
    stop: int,
    k: int,
    tally: Tally,
    ranking: Ranking,
) -> None:
    for row in range(first, stop):
        basket = codes[offsets[row] : offsets[row + 1]]
        voted = tally.voted[: _collect_votes(ballot, basket, tally)]
        best = ranking.items[row * k : (row + 1) * k]
        size = _keep_best(ballot, voted, tally.sums, best)
        for place, item in enumerate(best[:size]):
            ranking.sums[row * k + place] = tally.sums[item]
            ranking.reasons[row * k + place] = tally.reasons[item]
        for item in ballot.popular:
            if size == k:
                break
            if tally.sums[item] == 0:
                best[size] = item
                size += 1
        for item in voted:
            tally.sums[item] = 0
        for item in basket:
            if item >= 0:
                tally.sums[item] = 0


@inline
def _collect_votes(ballot: Ballot, basket: Ints, tally: Tally) -> int:
    """Items of the basket get a negative sum: -1 until they have voted, then -2."""
    sums, votes, n_voted = tally.sums, ballot.votes, 0
    for item in basket:
        if item >= 0:
            sums[item] = -1
    for item in basket:
        if item < 0 or sums[item] != -1:
            continue
        sums[item] = -2
        for rule in range(ballot.offsets[item], ballot.offsets[item + 1]):
            target = ballot.targets[rule]
            if sums[target] == 0:
                tally.voted[n_voted] = target
                n_voted += 1
                sums[target], tally.reasons[target] = votes[rule], rule
            elif sums[target] > 0:
                sums[target] += votes[rule]
                reason = tally.reasons[target]
                if (votes[rule], reason) > (votes[reason], rule):
                    tally.reasons[target] = rule
    return n_voted


@inline
def _keep_best(ballot: Ballot, voted: Ints, sums: Ints, best: Ints) -> int:
    size = 0
    for item in voted:
        at = size
        while at and _beats(ballot, sums, item, best[at - 1]):
            if at < len(best):
                best[at] = best[at - 1]
            at -= 1
        if at < len(best):
            best[at] = item
            size = min(size + 1, len(best))
    return size


@inline
def _beats(ballot: Ballot, sums: Ints, item: int, other: int) -> bool:
    if sums[item] != sums[other]:
        return bool(sums[item] > sums[other])
    return bool(ballot.places[item] < ballot.places[other])
