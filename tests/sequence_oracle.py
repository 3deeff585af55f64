"""Sequential patterns by their definitions. Shares no code with the package.

A row is a list of (time, set of items). A pattern is a tuple of ascending tuples of items. A limit
is an int of positions, or a string such as "3 units" of time.
"""

from fractions import Fraction
from statistics import median


def _excess(row, earlier, later, limit):
    """By how much the distance between two events is above a limit."""
    if isinstance(limit, str):
        return row[later][0] - row[earlier][0] - int(limit.split()[0])
    return later - earlier - limit


def may_follow(row, first, previous, event, min_gap=None, max_gap=None, max_span=None):
    return (
        event > previous
        and (min_gap is None or _excess(row, previous, event, min_gap) >= 0)
        and (max_gap is None or _excess(row, previous, event, max_gap) <= 0)
        and (max_span is None or _excess(row, first, event, max_span) <= 0)
    )


def matches(row, pattern, **gaps):
    """The first and last position of every match."""
    found = None
    for wanted in map(set, pattern):
        places = [at for at, (_, items) in enumerate(row) if wanted <= items]
        if found is None:
            found = {(at, at) for at in places}
        else:
            found = {
                (first, at)
                for first, last in found
                for at in places
                if may_follow(row, first, last, at, **gaps)
            }
    return found


def count(rows, pattern, **gaps):
    return sum(bool(matches(row, pattern, **gaps)) for row in rows)


def length(pattern):
    return sum(map(len, pattern))


def frequent(rows, min_count, max_length=None, **gaps):
    """Every frequent pattern with its count. Whatever the gaps, its prefixes are frequent."""
    items = sorted({item for row in rows for _, event in row for item in event})
    found, waiting = {}, [((), rows)]
    while waiting:
        prefix, holders = waiting.pop()
        longer = [(*prefix, (item,)) for item in items]
        if prefix:
            longer += [(*prefix[:-1], (*prefix[-1], x)) for x in items if x > prefix[-1][-1]]
        for pattern in longer if length(prefix) != max_length else ():
            still = [row for row in holders if matches(row, pattern, **gaps)]
            if len(still) >= min_count:
                found[pattern] = len(still)
                waiting.append((pattern, still))
    return found


def contains(outer, inner):
    events = map(set, outer)
    return all(any(set(wanted) <= event for event in events) for wanted in inner)


def of_kind(table, kind):
    if kind == "all":
        return table
    longest_first = sorted(table, key=length, reverse=True)
    return {
        pattern: n
        for pattern, n in table.items()
        if not any(
            (kind == "maximal" or table[other] == n)
            and other != pattern
            and contains(other, pattern)
            for other in longest_first
        )
    }


def in_dictionary_order(patterns):
    """An item in the same event sorts before any item in a later one."""
    return sorted(
        patterns, key=lambda p: [(at == 0, x) for event in p for at, x in enumerate(event)]
    )


def rule(rows, pattern, **gaps):
    """The measures of "all but the last event, then the last"."""
    lhs, rhs = pattern[:-1], set(pattern[-1])
    delays, followed, expected = [], 0, Fraction(0)
    for row in rows:
        found = matches(row, lhs, **gaps)
        outcomes = [at for at, (_, items) in enumerate(row) if rhs <= items]
        pairs = [
            (at, -last)
            for first, last in found
            for at in outcomes
            if may_follow(row, first, last, at, **gaps)
        ]
        if pairs:
            at, last = min(pairs)
            delays.append(row[at][0] - row[-last][0])
        leading = {
            event
            for event in range(len(row))
            if any(may_follow(row, event, event, at, **gaps) for at in outcomes)
        }
        ends = {last for _, last in found}
        followed += len(ends & leading)
        expected += Fraction(len(ends) * len(leading), len(row) or 1)
    confidence = Fraction(len(delays), count(rows, lhs, **gaps))
    return {
        "count": len(delays),
        "confidence": float(confidence),
        "lift": float(confidence * len(rows) / count(rows, pattern[-1:])),
        "own_lift": float(followed / expected),
        "delay": median(delays),
    }
