"""Random `where` texts, each with a plain Python function that says what it means.

Nothing here is shared with the library, and no text is parsed: the text and the function are
built side by side. A function takes a `Pattern`.
"""

import operator
import random
import statistics
from fractions import Fraction
from typing import NamedTuple

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
AGGREGATES = {
    "sum": sum,
    "min": min,
    "max": max,
    "avg": statistics.mean,
    "median": statistics.median,
    "range": lambda values: max(values) - min(values),
    "count": len,
    "distinct": lambda values: len(set(values)),
}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
TYPES = ["snacks", "sodas", "fruit"]


class Pattern(NamedTuple):
    sides: dict
    """The items of "items", and of "lhs" and "rhs" if there are any."""

    measures: dict


def itemset(items, count, total):
    return Pattern({"items": list(items)}, {"count": count, "support": count / total})


def rule(lhs, rhs, counts):
    sides = {"lhs": list(lhs), "rhs": list(rhs), "items": [*lhs, *rhs]}
    measures = {name: getattr(counts, name) for name in ("support", "confidence", "lift")}
    return Pattern(sides, {"count": counts.both, **measures})


class RandomWhere:
    """One text over items `range(n_items)`, with `attributes` to give to the library."""

    def __init__(
        self, seed, n_items, sides=("items",), measures=("count", "support"), sample_size=4
    ):
        self.sample_size = min(sample_size, n_items)
        self.rng = rng = random.Random(seed)
        self.items, self.sides, self.measures = range(n_items), sides, measures
        step = rng.choice([1, 1, Fraction(1, 10), Fraction(1, 100)])
        self.values = {
            "price": {item: rng.randint(rng.choice([0, 1]), 9) * step for item in self.items},
            "profit": {item: rng.randint(-6, 6) * step for item in self.items},
            "type": {item: rng.choice(TYPES) for item in self.items},
        }
        self.named = set()
        tests = [self._condition(2) for _ in range(rng.choice([1, 1, 2, 3]))]
        self.text = " and ".join(text for text, _ in tests)
        self._tests = [test for _, test in tests]
        if rng.random() < 0.15:
            del self.values[rng.choice(list(self.values))][rng.choice(self.items)]
        self.attributes = {
            name: {item: float(v) if isinstance(v, Fraction) else v for item, v in values.items()}
            for name, values in self.values.items()
        }

    def holds(self, pattern):
        items = [item for side in pattern.sides.values() for item in side]
        if any(item not in self.values[name] for name in self.named for item in items):
            return False
        return all(test(pattern) for test in self._tests)

    def _condition(self, depth):
        kind = self.rng.choice(["not", "or", "or", "and"] + ["leaf"] * 9) if depth else "leaf"
        if kind == "leaf":
            leaves = [self._bound] * 6 + [self._set_test] * 3 + [self._two_numbers] * 2
            return self.rng.choice([*leaves, self._each, self._measure, self._two_sets])()
        text, test = self._condition(depth - 1)
        if kind == "not":
            return f"not ({text})", lambda p: not test(p)
        other_text, other = self._condition(depth - 1)
        join = any if kind == "or" else all
        return f"({text} {kind} {other_text})", lambda p: join([test(p), other(p)])

    def _listing(self, *names):
        name, side = self.rng.choice(names), self.rng.choice(self.sides)
        if name == "items":
            return name, side, lambda p: p.sides[side]
        self.named.add(name)
        text = name if side == "items" else f"{side}.{name}"
        return name, text, lambda p: [self.values[name][item] for item in p.sides[side]]

    def _aggregate(self):
        function = self.rng.choice([*AGGREGATES, "sum", "sum", "avg"])
        names = {"count": ["items"], "distinct": ["type", "price"]}
        _, text, listing = self._listing(*names.get(function, ["price", "profit"]))
        return f"{function}({text})", lambda p: Fraction(
            AGGREGATES[function]([Fraction(v) if not isinstance(v, str) else v for v in listing(p)])
        )

    def _number(self):
        text, number = self._aggregate()
        if self.rng.random() < 0.7:
            return text, number
        sign = self.rng.choice(list(ARITHMETIC))
        factor = self.rng.choice(["2", "-1", "0.5", "3"])
        constant = factor, lambda p: Fraction(factor)
        other_text, other = constant if self.rng.random() < 0.5 else self._aggregate()
        return f"{text} {sign} {other_text}", lambda p: ARITHMETIC[sign](number(p), other(p))

    def _compared(self, left, right):
        sign = self.rng.choice([*COMPARISONS, "<=", ">=", "<", ">"])

        def test(pattern):
            try:
                return COMPARISONS[sign](left[1](pattern), right[1](pattern))
            except ZeroDivisionError:
                return False

        return f"{left[0]} {sign} {right[0]}", test

    def _bound(self):
        """A limit near the value on some pattern, so that ties happen."""
        number = self._number()
        sizes = {side: self.rng.randint(1, self.sample_size) for side in self.sides}
        sample = Pattern({side: self.rng.sample(self.items, n) for side, n in sizes.items()}, {})
        try:
            limit = f"{float(number[1](sample)):.3f}"
        except ZeroDivisionError:
            limit = "1"
        operands = [number, (limit, lambda p: Fraction(limit))]
        self.rng.shuffle(operands)
        return self._compared(*operands)

    def _two_numbers(self):
        return self._compared(self._number(), self._number())

    def _measure(self):
        if not self.measures:
            return self._bound()
        name = self.rng.choice(self.measures)
        limit = self.rng.choice({"count": [2, 3, 5], "lift": [1, 1.2]}.get(name, [0.1, 0.25, 0.5]))
        return self._compared((name, lambda p: p.measures[name]), (limit, lambda p: limit))

    def _each(self):
        name, text, listing = self._listing("price", "profit")
        limit = f"{float(self.values[name][self.rng.choice(self.items)]):.2f}"
        sign = self.rng.choice(list(COMPARISONS))
        form, join = self.rng.choice(
            [("{}", all), ("any({})", any), ("count({}) >= 2", lambda flags: sum(flags) >= 2)]
        )
        return form.format(f"{text} {sign} {limit}"), lambda p: join(
            [COMPARISONS[sign](value, Fraction(limit)) for value in listing(p)]
        )

    def _set_test(self):
        name, text, listing = self._listing("items", "type")
        choices = TYPES if name == "type" else self.items
        given = set(self.rng.sample(choices, self.rng.randint(1, min(len(choices), 5))))
        one = min(given)
        written = "{" + ", ".join(map(repr, sorted(given))) + "}"
        left = f"set({text})", lambda p: set(listing(p))
        return self.rng.choice(
            [
                (f"{one!r} in {text}", lambda p: one in listing(p)),
                (f"{one!r} not in {text}", lambda p: one not in listing(p)),
                (f"set({text}).isdisjoint({written})", lambda p: given.isdisjoint(listing(p))),
                (f"count(set({text}) & {written}) > 1", lambda p: len(given & left[1](p)) > 1),
                self._compared(left, (written, lambda p: given)),
                self._compared((written, lambda p: given), left),
            ]
        )

    def _two_sets(self):
        names = self.rng.choice([["type"], ["items"], ["price", "profit"]])
        (_, text, one), (_, other_text, other) = self._listing(*names), self._listing(*names)
        if self.rng.random() < 0.4:
            return f"set({text}) & set({other_text})", lambda p: bool(set(one(p)) & set(other(p)))
        return self._compared(
            (f"set({text})", lambda p: set(one(p))), (f"set({other_text})", lambda p: set(other(p)))
        )
