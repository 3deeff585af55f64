"""Reads the text of a `where` into conditions. Any syntax that is not handled here is refused."""

import ast
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from basketry.query import operators, sets
from basketry.query.conditions import (
    SIDES,
    WHOLE,
    AllOf,
    AnyOf,
    Condition,
    Measure,
    Not,
    Part,
    Touches,
    Where,
)
from basketry.query.operands import (
    ItemFlags,
    ItemNumbers,
    ItemValues,
    MistakeError,
    Value,
    Values,
    Vocabulary,
    attribute_operand,
    find_name,
    nearest_hint,
    shown,
    written,
)
from basketry.query.operators import Operand, as_condition, as_set
from basketry.query.source import Source

_SYMBOLS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_SYMBOLS |= {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_AGGREGATES = ("sum", "min", "max", "avg", "median", "range", "count", "distinct")
_SYNONYMS = {"mean": "avg", "len": "count"}
_SET_TESTS = ("isdisjoint", "issubset", "issuperset")
_FUNCTIONS = (*_AGGREGATES, "any", "all", "set", "matches", *_SET_TESTS)


def read_where(text: object, vocabulary: Vocabulary) -> Where:
    """Check a `where` against the data's names. Raises BasketryError at the first mistake."""
    return _Reader(Source(text), vocabulary).where()


class _Reader:
    def __init__(self, source: Source, vocabulary: Vocabulary) -> None:
        self._source = source
        self._vocabulary = vocabulary
        self._attributes = [] if vocabulary.attributes is None else vocabulary.attributes.columns
        self._lacking = np.zeros(len(vocabulary.labels), np.bool_)
        self._incomplete: dict[str, None] = {}
        self._absent: dict[Value, None] = {}
        self._sides_named: set[str] = set()
        # Within a call such as any(...), `and`, `or` and `not` join tests on the same item.
        self._calls_open = 0

    def where(self) -> Where:
        parts = tuple(map(self._part, self._source.parts))
        return Where(self._source.text, parts, self._lacking, self._vocabulary.sides, self._notes())

    def _part(self, node: ast.expr) -> Part:
        self._sides_named.clear()
        return Part(self._source.of(node), self._condition(node), frozenset(self._sides_named))

    def _notes(self) -> tuple[str, ...]:
        notes = []
        if n_lacking := int(self._lacking.sum()):
            notes.append(
                f"{n_lacking:,} {'item has' if n_lacking == 1 else 'items have'} no value for "
                f"{' or '.join(self._incomplete)}, so patterns with such an item fail the where."
            )
        if absent := [shown(value) for value in self._absent]:
            more = f" or {len(absent) - 3:,} others" * (len(absent) > 3)
            notes.append(f"No item has the value {', '.join(absent[:3])}{more} named in the where.")
        return tuple(notes)

    def _condition(self, node: ast.expr) -> Condition:
        try:
            return as_condition(self._read(node))
        except MistakeError as mistake:
            raise self._source.error(node, str(mistake)) from None

    def _read(self, node: ast.expr) -> Operand:
        try:
            return self._operand(node)
        except MistakeError as mistake:
            raise self._source.error(node, str(mistake)) from None

    def _operand(self, node: ast.expr) -> Operand:
        match node:
            case ast.Constant():
                return self._source.constant(node)
            case ast.Name():
                return self._name(node, WHOLE)
            case ast.Attribute(value=ast.Name() as side):
                return self._of_side(side, self._source.after_dot(node))
            case ast.Set(elts=members) | ast.List(elts=members) | ast.Tuple(elts=members):
                return frozenset(map(self._value, members))
            case ast.Dict(keys=[]):
                return frozenset()
            case ast.BoolOp(op=operator, values=nodes):
                return self._join(isinstance(operator, ast.And), nodes)
            case ast.UnaryOp(op=ast.Not() | ast.Invert(), operand=inner):
                if self._calls_open and isinstance(test := self._read(inner), ItemFlags):
                    return ItemFlags(~test.flags, test.side)
                return Not(as_condition(test) if self._calls_open else self._condition(inner))
            case ast.UnaryOp(op=sign, operand=inner):
                factor = Fraction(-1 if isinstance(sign, ast.USub) else 1)
                return operators.calculate("*", factor, self._read(inner))
            case ast.BinOp(left=left, op=operator, right=right):
                return self._combine(operator, self._read(left), self._read(right))
            case ast.Compare(left=first, ops=signs, comparators=others):
                pairs = pairwise(map(self._read, [first, *others]))
                tests = [self._compare(s, *pair) for s, pair in zip(signs, pairs, strict=True)]
                return tests[0] if len(tests) == 1 else self._joined(True, tests)
            case ast.Call(func=ast.Name() as name, args=arguments, keywords=[]):
                return self._call(name, arguments)
            case ast.Call(func=ast.Attribute() as method, args=arguments, keywords=[]):
                return self._call(self._source.after_dot(method), [method.value, *arguments])
        raise MistakeError("this is not part of the where language.")

    def _value(self, node: ast.expr) -> Value:
        if isinstance(value := self._read(node), str | Fraction):
            return value
        raise self._source.error(node, "a set lists numbers or quoted text.")

    def _of_side(self, side: ast.Name, name: ast.Name) -> Operand:
        typed = self._source.of(side).lower()
        if typed not in SIDES:
            raise self._source.error(side, "only lhs and rhs can stand before a dot.")
        self._read(side)
        try:
            return self._name(name, typed)
        except MistakeError as mistake:
            raise self._source.error(name, str(mistake)) from None

    def _name(self, node: ast.Name, side: str) -> Operand:
        vocabulary, spelled = self._vocabulary, self._source.of(node)
        typed = spelled.strip("`")
        self._sides_named.add(spelled.lower() if spelled.lower() in SIDES else side)
        attribute = find_name(typed, self._attributes)
        measure = find_name(typed, vocabulary.measures) if side == WHOLE else None
        if measure and not (attribute and (self._calls_open or spelled != typed)):
            if measure == "length" and vocabulary.has_whole:
                return operators.aggregate("count", self._labels(WHOLE))
            return Measure(measure)
        if spelled.lower() in SIDES and side == WHOLE:
            if spelled.lower() not in vocabulary.sides:
                raise MistakeError(f"only rules and pairs have {spelled}. Use items here.")
            return self._labels(spelled.lower())
        if attribute is None and spelled.lower() != WHOLE:
            raise MistakeError(self._unknown(typed, side))
        if side == WHOLE and not vocabulary.has_whole:
            raise MistakeError(f"a pair is two sets. Write lhs.{spelled} or rhs.{spelled}.")
        if attribute is None or vocabulary.attributes is None or spelled.lower() == WHOLE:
            return self._labels(side)
        operand, lacking = attribute_operand(vocabulary.attributes[attribute], side)
        if lacking.any():
            self._lacking |= lacking
            self._incomplete[attribute] = None
        return operand

    def _labels(self, side: str) -> ItemValues:
        return ItemValues(self._vocabulary.labels.alias(WHOLE), side)

    def _unknown(self, typed: str, side: str) -> str:
        vocabulary = self._vocabulary
        if side != WHOLE:
            if typed.lower() == "length":
                return f"write count({side}) for the number of items on that side."
            if own := find_name(f"{side}_{typed}", vocabulary.measures):
                return f"write {own} for that measure, or count({side}) for the number of items."
            if whole := find_name(typed, vocabulary.measures):
                return f"{whole} belongs to both sides together. Write it without {side}."
        if self._labels(WHOLE).among([typed]).any():
            return f"an item's label goes in quotes: {typed!r}."
        names = [WHOLE, *vocabulary.sides, *self._attributes, *vocabulary.measures]
        known = "No attributes were given: pass attributes= when you read the data."
        if self._attributes:
            known = f"The attributes are {', '.join(map(written, self._attributes[:20]))}."
        return f"there is no attribute or measure {typed!r}.{nearest_hint(typed, names)} {known}"

    def _join(self, every: bool, nodes: list[ast.expr]) -> Operand:
        read = self._read if self._calls_open else self._condition
        return self._joined(every, [read(node) for node in nodes])

    def _joined(self, every: bool, tests: list[Operand] | list[Condition | ItemFlags]) -> Operand:
        per_item = [test for test in tests if isinstance(test, ItemFlags)]
        if self._calls_open and len(per_item) == len(tests):
            if len({test.side for test in per_item}) > 1:
                raise MistakeError("tests on the same item must name the same side.")
            flags = (np.all if every else np.any)([test.flags for test in per_item], axis=0)
            return ItemFlags(flags, per_item[0].side)
        return (AllOf if every else AnyOf)(tuple(map(as_condition, tests)))

    def _combine(self, operator: ast.operator, left: Operand, right: Operand) -> Operand:
        if isinstance(operator, ast.BitAnd | ast.BitOr):
            if all(isinstance(test, Condition | ItemFlags) for test in (left, right)):
                return self._joined(isinstance(operator, ast.BitAnd), [left, right])
            if isinstance(operator, ast.BitOr) or not isinstance(left, ItemValues | frozenset):
                raise MistakeError("join conditions with the words and, or.")
            self._check_values(left, right)
            return sets.intersect(left, as_set(right))
        if type(operator) not in _SYMBOLS:
            raise MistakeError("the arithmetic operators are +, -, * and /.")
        return operators.calculate(_SYMBOLS[type(operator)], left, right)

    def _compare(self, sign: ast.cmpop, left: Operand, right: Operand) -> Condition | ItemFlags:
        self._check_values(left, right)
        if not isinstance(sign, ast.In | ast.NotIn):
            return operators.compare(_SYMBOLS[type(sign)], left, right)
        test = operators.contains(right, left)
        if isinstance(sign, ast.In):
            return test
        return ItemFlags(~test.flags, test.side) if isinstance(test, ItemFlags) else Not(test)

    def _check_values(self, left: Operand, right: Operand) -> None:
        """Catch a misspelt value where one operand looks for it in the other."""
        for members, sought in ((left, right), (right, left)):
            if isinstance(members, ItemValues) and isinstance(sought, str | Fraction | frozenset):
                wanted: Values = sought if isinstance(sought, frozenset) else frozenset([sought])
                if not members.is_narrowed:
                    self._absent |= dict.fromkeys(members.absent(wanted))

    def _call(self, name: ast.Name, arguments: list[ast.expr]) -> Operand:
        typed = self._source.of(name).lower()
        function = _SYNONYMS.get(typed, typed)
        if function not in _FUNCTIONS:
            hint = nearest_hint(typed, _FUNCTIONS) or f" There are {', '.join(_FUNCTIONS)}."
            raise self._source.error(name, f"there is no function {typed!r}.{hint}")
        self._calls_open += 1
        operands = [self._read(argument) for argument in arguments]
        self._calls_open -= 1
        match function, operands:
            case "set", []:
                return frozenset()
            case "set", [operand]:
                members = as_set(operand)
                return members if isinstance(members, frozenset) else replace(members, is_set=True)
            case "any", [ItemFlags(flags, side)]:
                return Touches(flags, side)
            case "all", [ItemFlags() as test]:
                return as_condition(test)
            case "matches", [ItemValues() as members, *slots]:
                return self._matches(members, slots)
            case "matches", _:
                raise MistakeError("write it as in matches(lhs, 'age=*', 'milk').")
            case "any" | "all", _:
                raise MistakeError(
                    f"{function} takes a test on items, as in {function}(price < 5)."
                )
            case _, [left, right] if function in _SET_TESTS:
                self._check_values(left, right)
                if function == "isdisjoint":
                    return Not(sets.not_empty(sets.intersect(as_set(left), as_set(right))))
                operator = "<=" if function == "issubset" else ">="
                return sets.compare_sets(operator, as_set(left), as_set(right))
            case _, [operand] if function in _AGGREGATES:
                if isinstance(operand, ItemNumbers) and not np.all(operand.numbers.defined):
                    self._lacking |= ~operand.numbers.defined
                    self._incomplete[self._source.of(arguments[0])] = None
                return operators.aggregate(function, operand)
        raise MistakeError(f"{typed} takes {'two sets' if function in _SET_TESTS else 'one list'}.")

    def _matches(self, members: ItemValues, slots: list[Operand]) -> Condition:
        texts = [slot for slot in slots if isinstance(slot, str)]
        if len(texts) < len(slots):
            raise MistakeError("the slots of matches are quoted text, such as 'age=*'.")
        fixed = [text for text in texts if text != "..."]
        if members.is_text:
            self._check_values(members, frozenset(text for text in fixed if "*" not in text))
        return sets.fills_slots(members, fixed, more="..." in texts)
