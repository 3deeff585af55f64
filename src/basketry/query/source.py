"""The text of a `where`: its syntax tree, and errors that point into it.

Python's parser sees a mask of the text, equally long, in which names and the contents of quotes
are plain letters. So any column name is a name, and a node's position is a position in the text.
The tree is only ever inspected; nothing compiles or runs it.
"""

import ast
import re
import warnings
from decimal import Decimal, InvalidOperation
from fractions import Fraction

from basketry.errors import BasketryError

MOST_CHARACTERS = 100_000
MOST_NESTING = 50
_MOST_DIGITS = 300
_CONTEXT = 45
_KEYWORDS = {"and", "or", "not", "in"}
_TOKEN = re.compile(
    r"""(?P<quoted>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
      | (?P<number>\.?[0-9](?:[eE][-+]|[0-9A-Za-z_.])*)
      | (?P<name>`[^`]+`|[^\W0-9]\w*)
      | (?P<space>\s)
      | (?P<sign>&&|\|\||<>|=[<>]|[<>=!]=|.)""",
    re.VERBOSE | re.DOTALL,
)
_SIGNS = {*"()[]{},.+-*/&|~<>", "<=", ">=", "==", "!="}
_MEANT = {"=": "==", "<>": "!=", "=<": "<=", "=>": ">=", "&&": "and", "||": "or", "!": "not"}
_MEANT |= {"≤": "<=", "≥": ">=", "≠": "!="} | dict.fromkeys("\u2018\u2019\u201c\u201d", "'")


class Source:
    def __init__(self, text: object) -> None:
        if not isinstance(text, str) or not text.strip():
            raise BasketryError(
                f"where must be a condition in text, such as 'count(items) <= 3', got {text!r}."
            )
        if len(text) > MOST_CHARACTERS:
            raise BasketryError(
                f"where has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. "
                "To select many items, give them an attribute and test that."
            )
        self.text = text.strip()
        self.tree = self._parse("".join(map(self._masked, _TOKEN.finditer(self.text))))
        self._check_nesting()

    @property
    def parts(self) -> list[ast.expr]:
        """The conditions that `and` joins at the top, or else the whole."""
        tree = self.tree
        return tree.values if isinstance(tree, ast.BoolOp) and type(tree.op) is ast.And else [tree]

    @property
    def names(self) -> set[str]:
        return {self.of(node) for node in ast.walk(self.tree) if isinstance(node, ast.Name)}

    def of(self, node: ast.expr) -> str:
        return self.text[node.col_offset : node.end_col_offset]

    def after_dot(self, node: ast.Attribute) -> ast.Name:
        """The `price` of `lhs.price`, as a name of its own."""
        end = node.end_col_offset or 0
        return ast.Name(node.attr, col_offset=end - len(node.attr), end_col_offset=end)

    def constant(self, node: ast.Constant) -> str | Fraction:
        """Quoted text, or a number exactly as it was written."""
        written = self.of(node)
        if isinstance(node.value, str) and _TOKEN.fullmatch(written):
            return re.sub(r"""\\(['"\\])""", r"\1", written[1:-1])
        try:
            number = Decimal(written)
        except InvalidOperation:
            raise self.error(node, "expected one number or one quoted text.") from None
        if max(len(written), abs(number.adjusted())) > _MOST_DIGITS:
            raise self.error(node, f"a number may have up to {_MOST_DIGITS} digits.")
        return Fraction(number)

    def error(self, node: ast.expr, problem: str) -> BasketryError:
        return self._error_at(node.col_offset, node.end_col_offset or 0, problem)

    def _error_at(self, start: int, stop: int, problem: str) -> BasketryError:
        stop = max(start + 1, min(stop, start + _CONTEXT))
        before = ("..." if start > _CONTEXT else "") + self.text[max(start - _CONTEXT, 0) : start]
        after = self.text[start : stop + _CONTEXT] + "..." * (len(self.text) > stop + _CONTEXT)
        line = "".join(letter if letter.isprintable() else " " for letter in before + after)
        marks = " " * len(before) + "^" * (stop - start)
        return BasketryError(f"In where: {problem}\n    {line}\n    {marks}")

    def _masked(self, token: re.Match[str]) -> str:
        written = token.group()
        match token.lastgroup:
            case "quoted":
                return '"' + "x" * (len(written) - 2) + '"'
            case "name":
                return written.lower() if written.lower() in _KEYWORDS else "x" * len(written)
            case "space":
                return " "
            case "sign" if written not in _SIGNS:
                raise self._error_at(*token.span(), _about_sign(written))
        return written

    def _parse(self, mask: str) -> ast.expr:
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(mask, mode="eval").body
        except (RecursionError, MemoryError):
            raise self._too_deep() from None
        except SyntaxError as mistake:
            if "too many nested" in mistake.msg:
                raise self._too_deep() from None
            start = (mistake.offset or len(mask) + 1) - 1
            problem = mistake.msg.split(";")[0].split(". ")[0]
            if words := re.search(r"x+ +x+", mask):
                start = words.start()
                problem = (
                    "two names follow each other. Write a column name with spaces in backticks, "
                    "as in `unit price`, and an item in quotes"
                )
            elif start >= len(mask):
                problem = "the condition ends too early"
            raise self._error_at(start, start, f"{problem}.") from None

    def _check_nesting(self) -> None:
        level: list[ast.AST] = [self.tree]
        for _ in range(MOST_NESTING + 2):
            level = [child for node in level for child in ast.iter_child_nodes(node)]
        if level:
            raise self._too_deep()

    def _too_deep(self) -> BasketryError:
        return BasketryError(f"where is nested more than {MOST_NESTING} levels deep. Simplify it.")


def _about_sign(sign: str) -> str:
    if sign in _MEANT:
        return f"write {_MEANT[sign]} in place of {sign}."
    if sign in "'\"`":
        return "this quote is never closed."
    if sign == "%":
        return "write a percentage as a fraction, such as 0.05 for 5%."
    return f"{sign!r} has no meaning here."
