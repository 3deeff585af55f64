"""Ranks items for baskets by the summed votes of one-to-one rules.

Each item of a basket votes for the right sides of its rules. Votes are integers, so a sum does not
depend on the order of the basket's items. Only the items that get a vote are looked at, and the
best of them are kept in a short sorted list.

Invariant: between two baskets, every entry of `_Tally.sums` is zero. An item of the basket has a
sum so low that no votes lift it to zero.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.columns import Ragged
from basketry.engine.compiling import inline, kernel
from basketry.engine.spans import Ints

NOTHING = -1
_STEP_PLACES = 1 << 16
_IN_BASKET = -(2**63) + 1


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


class _Tally(NamedTuple):
    """Work space, with an entry for each item."""

    sums: Ints
    reasons: Ints
    voters: Ints
    voted: Ints


class Ranking(NamedTuple):
    """`k` entries for each basket, best first."""

    items: Ints
    """NOTHING where the items ran out."""
    sums: Ints
    reasons: Ints
    """The rule with the largest vote, or NOTHING for an item that fills a gap. On request."""


def rank_items(ballot: Ballot, baskets: Ragged, k: int, *, with_reasons: bool = False) -> Ranking:
    """The best `k` items that each basket lacks. Negative and repeated codes are ignored."""
    size, n_items = len(baskets) * k, len(ballot.places)
    reasons = np.full(size * with_reasons, NOTHING)
    ranking = Ranking(np.full(size, NOTHING), np.zeros(size, np.int64), reasons)
    tally = _Tally(*np.zeros((len(_Tally._fields), n_items + 1), np.int64))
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
    tally: _Tally,
    ranking: Ranking,
) -> None:
    for row in range(first, stop):
        voters = tally.voters[: _list_voters(codes[offsets[row] : offsets[row + 1]], tally)]
        voted = tally.voted[: _collect_votes(ballot, voters, tally)]
        best = ranking.items[row * k : (row + 1) * k]
        size = _keep_best(ballot, voted, tally.sums, best)
        for place, item in enumerate(best[:size]):
            ranking.sums[row * k + place] = tally.sums[item]
        if size and len(ranking.reasons):
            _find_reasons(ballot, voters, tally, best[:size], ranking.reasons[row * k :])
        for item in ballot.popular:
            if size == k:
                break
            if tally.sums[item] == 0:
                best[size] = item
                size += 1
        for item in voted:
            tally.sums[item] = 0
        for item in voters:
            tally.sums[item] = 0


@inline
def _list_voters(basket: Ints, tally: _Tally) -> int:
    n_voters = 0
    for item in basket:
        if item >= 0 and tally.sums[item] == 0:
            tally.sums[item], tally.voters[n_voters] = _IN_BASKET, item
            n_voters += 1
    return n_voters


@inline
def _collect_votes(ballot: Ballot, voters: Ints, tally: _Tally) -> int:
    """Without a branch, since nothing foretells whether a vote is an item's first."""
    n_voted = 0
    for item in voters:
        for rule in range(ballot.offsets[item], ballot.offsets[item + 1]):
            target = ballot.targets[rule]
            before = tally.sums[target]
            tally.sums[target], tally.voted[n_voted] = before + ballot.votes[rule], target
            n_voted += before == 0
    return n_voted


@inline
def _keep_best(ballot: Ballot, voted: Ints, sums: Ints, best: Ints) -> int:
    size = floor = 0
    for item in voted:
        if sums[item] < floor:
            continue
        at = size
        while at and _beats(ballot, sums, item, best[at - 1]):
            if at < len(best):
                best[at] = best[at - 1]
            at -= 1
        if at < len(best):
            best[at] = item
            size = min(size + 1, len(best))
            floor = sums[best[size - 1]] * (size == len(best))
    return size


@inline
def _find_reasons(ballot: Ballot, voters: Ints, tally: _Tally, best: Ints, reasons: Ints) -> None:
    floor = tally.sums[best[len(best) - 1]]
    for item in best:
        tally.reasons[item] = NOTHING
    for item in voters:
        for rule in range(ballot.offsets[item], ballot.offsets[item + 1]):
            target = ballot.targets[rule]
            if tally.sums[target] >= floor and _is_stronger(ballot, rule, tally.reasons[target]):
                tally.reasons[target] = rule
    for place, item in enumerate(best):
        reasons[place] = tally.reasons[item]


@inline
def _is_stronger(ballot: Ballot, rule: int, other: int) -> bool:
    return other == NOTHING or (ballot.votes[rule], other) > (ballot.votes[other], rule)


@inline
def _beats(ballot: Ballot, sums: Ints, item: int, other: int) -> bool:
    if sums[item] != sums[other]:
        return bool(sums[item] > sums[other])
    return bool(ballot.places[item] < ballot.places[other])
