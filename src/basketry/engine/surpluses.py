"""How many more of a segment's baskets hold a pattern than its share, with two variances.

Each customer has `visits` among the baskets that are compared, and `hits` among those with the
pattern. Their term is the hits in the segment less its share of their hits, and their *leaning* is
the same for visits. A sum of squares over all customers is expanded, so that a pattern costs only
its own baskets.

Invariant: between two lists of baskets, every entry of a tally's `all` and `inside` is zero.
"""

from typing import NamedTuple

import numpy as np

from basketry.engine.columns import Ragged
from basketry.engine.compiling import inline, kernel
from basketry.engine.spans import Floats, Ints


class Customers(NamedTuple):
    """One segment against the others."""

    owners: Ints
    """For each basket, its customer."""
    weights: Floats
    inside: Floats
    """For each basket, its weight if it is in the segment, else 0."""
    copies: Floats
    """For each customer, how many equal ones they stand for."""


class Surplus(NamedTuple):
    """An entry for each pattern."""

    counts: Floats
    own_variance: Floats
    """The sum of the customers' squared terms, each less what the pattern's rate gives."""
    dealt_variance: Floats
    """The variance if segments were dealt out at random, between customers and within each."""
    share: Floats
    """The segment's share of the baskets that are compared."""


class _Tally(NamedTuple):
    """The weight of each customer's baskets in one list, and the customers that have any."""

    all: Floats
    inside: Floats
    customers: Ints


class _Spread(NamedTuple):
    """Sums over the customers that do not depend on the pattern."""

    total: float
    share: float
    squared_visits: float
    squared_leanings: float
    between: float
    """The share of a pattern's variance between customers that dealing them out passes on."""


def surpluses(customers: Customers, rows: Ragged, among: Ragged) -> Surplus:
    """For the patterns in these lists of baskets. No basket's weight may be zero.

    `among` has the baskets that are compared: one list for all patterns, or one for each.
    """
    size = len(customers.copies) + 1
    visits, hits = (
        _Tally(np.zeros(size), np.zeros(size), np.empty(size, np.int32)) for _ in range(2)
    )
    found = Surplus(*np.empty((len(Surplus._fields), len(rows))))
    lists = (rows.offsets, rows.values), (among.offsets, among.values)
    _compare(customers, *lists, visits, hits, found)
    return found


@kernel
def _compare(
    customers: Customers,
    rows: tuple[Ints, Ints],
    among: tuple[Ints, Ints],
    visits: _Tally,
    hits: _Tally,
    found: Surplus,
) -> None:
    n_bases = len(among[0]) - 1
    for base in range(n_bases):
        visitors = _add_up(customers, among[1][among[0][base] : among[0][base + 1]], visits)
        spread = _spread(customers.copies, visitors, visits)
        each = len(found.counts) // n_bases
        for at in range(base * each, (base + 1) * each):
            buyers = _add_up(customers, rows[1][rows[0][at] : rows[0][at + 1]], hits)
            surplus = _surplus(customers.copies, buyers, hits, visits, spread)
            found.counts[at], found.own_variance[at], found.dealt_variance[at] = surplus
            found.share[at] = spread.share
            _clear(hits, buyers)
        _clear(visits, visitors)


@inline
def _add_up(customers: Customers, rows: Ints, tally: _Tally) -> Ints:
    size = 0
    for row in rows:
        who = tally.customers[size] = customers.owners[row]
        size += tally.all[who] == 0
        tally.all[who] += customers.weights[row]
        tally.inside[who] += customers.inside[row]
    return tally.customers[:size]


@inline
def _clear(tally: _Tally, customers: Ints) -> None:
    for who in customers:
        tally.all[who] = tally.inside[who] = 0.0


@inline
def _spread(copies: Floats, visitors: Ints, visits: _Tally) -> _Spread:
    total = inside = squared_visits = squared_leanings = between = 0.0
    for who in visitors:
        total += visits.all[who] * copies[who]
        inside += visits.inside[who] * copies[who]
    share = inside / total
    for who in visitors:
        leaning = visits.inside[who] - share * visits.all[who]
        squared_visits += visits.all[who] * visits.all[who] * copies[who]
        squared_leanings += leaning * leaning * copies[who]
        between += leaning * leaning / visits.all[who] * copies[who]
    return _Spread(total, share, squared_visits, squared_leanings, between / total)


@inline
def _surplus(
    copies: Floats, buyers: Ints, hits: _Tally, visits: _Tally, spread: _Spread
) -> tuple[float, float, float]:
    count = surplus = within = 0.0
    for who in buyers:
        count += hits.all[who] * copies[who]
    rate = count / spread.total
    own, squared_hits = rate * rate * spread.squared_leanings, rate * rate * spread.squared_visits
    for who in buyers:
        n_hits, n_visits, n_inside = hits.all[who], visits.all[who], visits.inside[who]
        term, leaning = hits.inside[who] - spread.share * n_hits, n_inside - spread.share * n_visits
        surplus += term * copies[who]
        own += term * (term - 2 * rate * leaning) * copies[who]
        squared_hits += n_hits * (n_hits - 2 * rate * n_visits) * copies[who]
        mixing = n_inside * (n_visits - n_inside) / (n_visits * n_visits * max(n_visits - 1, 1.0))
        within += mixing * n_hits * (n_visits - n_hits) * copies[who]
    return surplus, own, squared_hits * spread.between + within
