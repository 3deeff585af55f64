"""The definitions of mining with taxonomies, in plain Python, and seeded random forests.

`parents` maps a node to the list of its parents.
"""

from fractions import Fraction
from itertools import combinations, permutations
from math import prod


def random_forest(rng, items, prefix="g"):
    """A dict of child to parent, of uneven depth, that leaves some items out."""
    groups = [f"{prefix}{n}" for n in range(rng.randint(1, 4))]
    parent = {
        group: rng.choice(groups[:n]) for n, group in enumerate(groups) if n and rng.random() < 0.6
    }
    return parent | {item: rng.choice(groups) for n, item in enumerate(items) if n % 5 != 4}


def merged(*forests):
    nodes = {node for forest in forests for node in forest}
    return {node: [forest[node] for forest in forests if node in forest] for node in nodes}


def ancestors(node, parents):
    return {up for parent in parents.get(node, []) for up in {parent} | ancestors(parent, parents)}


def path(node, forest):
    return [*path(forest[node], forest), node] if node in forest else [node]


def standing(node, forest, level):
    """What stands for a node on a level, counted from 0."""
    return path(node, forest)[: level + 1][-1]


def extended(baskets, parents):
    return [set(basket).union(*(ancestors(item, parents) for item in basket)) for basket in baskets]


def counts_of(baskets, parents=None):
    """Every set that occurs and has no item with its own ancestor."""
    counts = {}
    for basket in baskets:
        sets = [frozenset()]
        for node in basket:
            above = ancestors(node, parents or {})
            related = above | {other for other in basket if node in ancestors(other, parents or {})}
            sets += [known | {node} for known in sets if not known & related]
        for items in sets[1:]:
            counts[items] = counts.get(items, 0) + 1
    return counts


def frequent(counts, threshold_of):
    return {items: n for items, n in counts.items() if n >= min(map(threshold_of, items))}


def of_kind(family, kind, counts, total):
    def qualifies(items, n):
        if kind == "generators":
            return all(counts.get(items - {item}, total) > n for item in items)
        larger = (m for other, m in family.items() if items < other)
        return kind == "all" or not any(kind == "maximal" or m == n for m in larger)

    return {items: n for items, n in family.items() if qualifies(items, n)}


def by_level(baskets, forest, threshold_of, strategy="independent", passage=None):
    """For each level, its reported sets and all counts. `threshold_of` takes a level and a node."""
    depth = max(len(path(item, forest)) for basket in baskets for item in basket)
    levels, passing, reported = [], None, None
    for level in range(depth):
        counts = counts_of([{standing(i, forest, level) for i in basket} for basket in baskets])
        examined = counts
        if level and strategy != "independent":
            parents = {s: frozenset(standing(i, forest, level - 1) for i in s) for s in counts}
            examined = {
                s: n
                for s, n in counts.items()
                if (parents[s] in reported if strategy == "k_itemset" else parents[s] <= passing)
            }
        reported = frequent(examined, lambda node, level=level: threshold_of(level, node))
        passed = reported
        if passage and level < depth - 1:
            passed = [s for s, n in examined.items() if n >= passage[level]]
        passing = {item for s in passed if len(s) == 1 for item in s}
        levels.append((reported, counts))
    return levels


def rules_of(family, counts, confidence_of):
    """{(lhs, rhs): (count, count of lhs)}. `confidence_of` takes the items of both sides."""
    return {
        (lhs, items - lhs): (n, counts[lhs])
        for items, n in family.items()
        for size in range(1, len(items))
        for lhs in map(frozenset, combinations(items, size))
        if n / counts[lhs] >= confidence_of(items)
    }


def interesting(rules, node_counts, parents, least, keep_below=False):
    """For each kept rule, {nearest kept ancestor: (expected count, expected confidence)}."""
    lineage = {node: {node} | ancestors(node, parents) for node in node_counts}

    def generalizes(upper, lower):
        return upper != lower and all(
            len(high) == len(low)
            and any(
                all(up in lineage[item] for item, up in zip(low, order, strict=True))
                for order in permutations(high)
            )
            for high, low in zip(upper, lower, strict=True)
        )

    def share(low, high):
        return Fraction(prod(node_counts[n] for n in low), prod(node_counts[n] for n in high))

    def departs(observed, expected):
        return observed >= least * expected or (keep_below and observed * least <= expected)

    kept = {}
    for rule in sorted(rules, key=lambda rule: sum(len(lineage[n]) for n in rule[0] | rule[1])):
        above = [other for other in kept if generalizes(other, rule)]
        expected = {
            other: (
                rules[other][0] * share(rule[0] | rule[1], other[0] | other[1]),
                Fraction(*rules[other]) * share(rule[1], other[1]),
            )
            for other in above
            if not any(generalizes(other, between) for between in above)
        }
        count, confidence = rules[rule][0], Fraction(*rules[rule])
        if all(departs(count, n) or departs(confidence, c) for n, c in expected.values()):
            kept[rule] = expected
    return kept, generalizes
