"""Messages on standard error, with the library's Python keywords reworded as flags."""

import ast
import re
import shlex
import sys

from basketry.printable import printable

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
_VALUE = rf"{_QUOTED}|[\[{{](?:{_QUOTED}|[ ,:\d.])*[]}}]|{_NUMBER}|True|False|\.\.\."
# Quoted text is the user's own, so it is matched first and left alone.
_MENTION = re.compile(
    rf"(?<!\w)(?:{_QUOTED})"
    rf"|\.(?P<method>sort|filter)\((?P<argument>{_QUOTED})\)"
    r"|(?P<streaming>`?[\w.]*\.stream\([^()]*\)\.write\([^()]*\)`?)"
    rf"|(?<![\w.])(?:transactions|rules)\([\w.]+, (?P<options>(?:{_QUOTED}|[^()])*)\)"
    rf"|(?<![\w./-])(?P<tick>`)?(?P<name>[a-z_]+)(?P<assigned>=(?P<value>{_VALUE})?)?"
    r"(?(tick)`)(?![\w(/]|\.\w)"
)
# What follows a keyword that opens a message, and never the name of a file.
_PREDICATE = re.compile(r" (?:must|may have|applies|names|needs|has \d)")
_METHOD_FLAGS = {"sort": "--sort", "filter": "--where"}


def say(message: str, *, reword: bool = True) -> None:
    """Print a message on standard error."""
    lines = (as_flags(message) if reword else message).split("\n")
    print(*map(printable, lines), sep="\n", file=sys.stderr)


def as_flags(message: str) -> str:
    """The message with `min_count=5` written as `--min-count 5`, and so on."""
    return _MENTION.sub(_reworded, message)


def _reworded(mention: re.Match[str]) -> str:
    if mention["method"]:
        return _with_value(_METHOD_FLAGS[mention["method"]], mention["argument"])
    if mention["streaming"]:
        return "-o FILE"
    if mention["options"]:
        return _call_as_flags(mention)
    name = mention["name"]
    if not name or not _is_keyword(mention):
        return mention[0]
    flag = f"--{name.replace('_', '-')}"
    return _with_value(flag, mention["value"]) if mention["value"] else flag


def _call_as_flags(call: re.Match[str]) -> str:
    """Only the keywords of a call. It stays as it is if one of them has no flag."""
    options = [_reworded(option) for option in _MENTION.finditer(call["options"])]
    return " ".join(options) if options and all(o.startswith("--") for o in options) else call[0]


def _is_keyword(mention: re.Match[str]) -> bool:
    """Words such as `top` and `item` are also plain English, so they need some sign."""
    from basketry.cli.commands import keywords

    name = mention["name"]
    opens = mention.string[: mention.start()] in ("", "basketry: ")
    subject = opens and _PREDICATE.match(mention.string, mention.end())
    return bool("_" in name or mention["assigned"] or mention["tick"] or subject) and (
        name in keywords()
    )


def _with_value(flag: str, python: str) -> str:
    try:
        value = ast.literal_eval(python)
    except (SyntaxError, ValueError):
        return f"{flag} {python}"
    if isinstance(value, bool):
        return flag if value else f"--no-{flag[2:]}"
    if isinstance(value, dict):
        value = [f"{key}={one}" for key, one in value.items()]
    values = value if isinstance(value, list) else [value]
    if flag == "--taxonomy":  # Repeating this flag would give several hierarchies.
        values = [",".join(map(str, values))]
    return " ".join(f"{flag} {'...' if one is ... else _shell_word(str(one))}" for one in values)


def _shell_word(text: str) -> str:
    """A `where` is full of single quotes, and is hard to read inside more of them."""
    return f'"{text}"' if "'" in text and not set(text) & set('"$`\\!') else shlex.quote(text)
