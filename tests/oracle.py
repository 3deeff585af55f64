"""The definitions of itemsets and rules, written as plainly as possible.

Nothing here is shared with the library. Time is exponential, so keep to about a dozen items.

An itemset table is `{frozenset of items: count}`. A rule table is `{(lhs, rhs): RuleCounts}`.
"""

import random
from itertools import combinations
from typing import NamedTuple


class RuleCounts(NamedTuple):
    both: int
    lhs: int
    rhs: int
    total: int

    @property
    def support(self):
        return self.both / self.total

    @property
    def confidence(self):
        return self.both / self.lhs

    @property
    def lift(self):
        return self.both * self.total / (self.lhs * self.rhs)


def count(baskets, items, weights=None):
    """The total weight of the baskets that hold all of `items`."""
    wanted = set(items)
    weights = [1] * len(baskets) if weights is None else weights
    return sum(w for basket, w in zip(baskets, weights, strict=True) if wanted.issubset(basket))


def min_count_for(min_support, total):
    """The least count whose share of `total` meets `min_support`."""
    return next(n for n in range(1, total + 1) if n / total >= min_support)


def frequent(baskets, min_count, weights=None):
    """Every non-empty set of items that occurs, and at least `min_count` times."""
    baskets = [set(basket) for basket in baskets]
    found = {}
    for item in sorted(set().union(*baskets), key=repr):
        # A frequent set without its last item is frequent too, so it is already in `found`.
        for smaller in [frozenset(), *found]:
            n = count(baskets, smaller | {item}, weights)
            if n >= max(min_count, 1):
                found[smaller | {item}] = n
    return found


def closed(baskets, min_count, weights=None):
    """The frequent sets that lose baskets whichever item is added."""
    found = frequent(baskets, min_count, weights)
    items = set().union(*found)
    return {s: n for s, n in found.items() if all(found.get(s | {i}) != n for i in items - s)}


def maximal(baskets, min_count, weights=None):
    """The frequent sets that become infrequent whichever item is added."""
    found = frequent(baskets, min_count, weights)
    items = set().union(*found)
    return {s: n for s, n in found.items() if all(s | {i} not in found for i in items - s)}


def generators(baskets, min_count, weights=None):
    """The frequent sets that gain baskets whichever item is removed, the last one included."""
    found = frequent(baskets, min_count, weights)
    counts = {frozenset(): count(baskets, (), weights), **found}
    return {s: n for s, n in found.items() if all(counts[s - {i}] != n for i in s)}


KINDS = {"all": frequent, "closed": closed, "maximal": maximal, "generators": generators}


def itemsets(baskets, min_count, weights=None, *, kind="all", min_length=1, max_length=None):
    """The sets of one kind. Length limits only select: the kind is judged without them."""
    return {
        s: n
        for s, n in KINDS[kind](baskets, min_count, weights).items()
        if len(s) >= min_length and (max_length is None or len(s) <= max_length)
    }


def rules(baskets, min_count, weights=None, *, min_confidence=0, max_length=None, max_rhs=None):
    """Every split of a frequent set into two non-empty sides that meets the limits."""
    found = frequent(baskets, min_count, weights)
    total = count(baskets, (), weights)
    table = {}
    for both, n in found.items():
        if max_length is not None and len(both) > max_length:
            continue
        for size in range(1, len(both)):
            for rhs in map(frozenset, combinations(both, size)):
                lhs = both - rhs
                if (max_rhs is None or size <= max_rhs) and n / found[lhs] >= min_confidence:
                    table[lhs, rhs] = RuleCounts(n, found[lhs], found[rhs], total)
    return table


def random_baskets(seed, rows=None, items=None):
    """Lists of integers from `range(items)`, with the features that trip miners up.

    The seed also picks the density, and whether there are repeated baskets, empty baskets,
    items listed twice, items that always occur together, and an item in every basket.
    """
    rng = random.Random(seed)
    rows = rng.randint(1, 40) if rows is None else rows
    items = rng.randint(1, 9) if items is None else items
    density = rng.choice([0.1, 0.25, 0.5, 0.75, 0.9])
    chances = [density * rng.uniform(0.5, 1.1) for _ in range(items)]
    repeated, empty, listed_twice = (rng.choice([0, 0.2]) for _ in range(3))
    twins = set(rng.sample(range(items), 2)) if items > 1 and rng.random() < 0.3 else set()
    everywhere = {rng.randrange(items)} if rng.random() < 0.25 else set()

    baskets = []
    for _ in range(rows):
        if baskets and rng.random() < repeated:
            basket = set(rng.choice(baskets))
        elif rng.random() < empty:
            basket = set()
        else:
            basket = {item for item in range(items) if rng.random() < chances[item]}
        basket |= everywhere
        if basket & twins:
            basket |= twins
        listed = sorted(basket)
        listed += [item for item in listed if rng.random() < listed_twice]
        rng.shuffle(listed)
        baskets.append(listed)
    return baskets


def random_weights(seed, rows):
    """Non-negative integer weights, small or large, with at least one above zero."""
    rng = random.Random(seed)
    largest = rng.choice([1, 3, 10, 1000])
    weights = [rng.randint(0, largest) for _ in range(rows)]
    weights[rng.randrange(rows)] = largest
    return weights
