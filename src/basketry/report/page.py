"""The report: one HTML page with its data, style and script inside it."""

import base64
import hashlib
import re
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from basketry.arguments import whole_number
from basketry.data.model import Transactions
from basketry.data.summary import summarize
from basketry.errors import BasketryError
from basketry.mining.rules.verbs import rules
from basketry.printable import printable
from basketry.report.payload import payload
from basketry.report.tree import purchases
from basketry.results.itemsets import Itemsets
from basketry.results.patterns import Patterns
from basketry.results.replacing import FilePath, checked_path, replacing
from basketry.results.rules import Rules

_DEFAULT_RULES = 100_000
_MOST_RULES = 1_000_000
_SCRIPTS = ("dom", "rules", "controls", "scatter", "layout", "network", "matrix", "table", "detail")
# The page's tiles and bars already show these, and the others are advice for whoever mines.
_FACTS_SHOWN = ("Dropped", "Period", "Basket size", "Taxonomy")


@dataclass(frozen=True, repr=False)
class Report:
    """A finished page. A notebook shows it in a frame."""

    html: str

    notes: tuple[str, ...] = ()
    """Says so if the page holds only some of the rules."""

    def write(self, path: FilePath) -> None:
        check_name(path)
        with replacing(path) as file:
            file.write(self.html.encode())

    def __repr__(self) -> str:
        return f"<Report: a page of {len(self.html) / 1000:,.0f} kB>"

    def _repr_html_(self) -> str:
        return (
            f'<iframe srcdoc="{escape(self.html)}" sandbox="allow-scripts allow-downloads" '
            'title="Report" style="width:100%;height:800px;border:0"></iframe>'
        )


def check_name(path: FilePath) -> None:
    if checked_path(path).suffix.lower() not in (".html", ".htm"):
        raise BasketryError(f"A report is a web page. End its name in .html, got {str(path)!r}.")


def report(
    result: Patterns,
    path: FilePath | None = None,
    *,
    title: str | None = None,
    by: str | None = None,
    max_rules: int | None = None,
) -> Report:
    """The page for rules, or for the rules of itemsets. It is saved if `path` is given."""
    if path is not None:
        check_name(path)
    most = whole_number("max_rules", _DEFAULT_RULES if max_rules is None else max_rules)
    if most > _MOST_RULES:
        raise BasketryError(
            f"max_rules must be at most {_MOST_RULES:,}, got {most:,}: a browser would stall. "
            "For more rules, write a .parquet or .csv file."
        )
    found = rules(result) if isinstance(result, Itemsets) else result
    if not isinstance(found, Rules):
        raise BasketryError(
            f"A report shows rules or itemsets, not {result.noun}. Use plot(), or write an .xlsx."
        )
    held = f"The page holds the best {most:,} rules. For more, raise max_rules."
    page = Report(_rendered(found, title, payload(found, most, by)), (held,) * (len(found) > most))
    if path is not None:
        page.write(path)
    return page


def _rendered(found: Rules, title: str | None, data: dict[str, Any]) -> str:
    parts = "\n".join(_asset(f"{name}.js") for name in (*_SCRIPTS, "main"))
    script = f'"use strict";\n{parts}'
    templates = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters["printable"] = lambda text: printable(str(text))
    return templates.from_string(_asset("page.html")).render(
        title="What goes together" if title is None else title,
        headline=found.headline(len(found)),
        notes=found.notes,
        weakest=_weakest(found),
        is_empty=not found,
        data=data,
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **_about(purchases(found), found.total, len(found)),
    )


def _weakest(found: Rules) -> str:
    if not found or found.settings.get("negative"):
        return ""
    count, confidence = found.values("count").min(), np.nan_to_num(found.values("confidence")).min()
    return (
        f"Each holds in {count:,} baskets or more, "
        f"with a confidence of at least {int(100 * confidence + 1e-9)}%."
    )


def _about(tx: Transactions | None, total: int, n_rules: int) -> dict[str, Any]:
    """The figures on the data, as far as they are known."""
    tiles: dict[str, Any] = {"baskets": total}
    about: dict[str, Any] = {"subtitle": "", "facts": [], "top_items": []}
    if tx is not None:
        summary = summarize(tx, ladder=[])
        tiles |= {"items": summary.items, "customers": summary.customers}
        tiles["items in a typical basket"] = summary.sizes.get("median")
        period = [" to ".join(end.split()[0] for end in summary.period)] if summary.period else []
        # A page is passed on, so it names the file and not the folders on the way to it.
        name = re.split(r"[/\\]", tx.origin.source.strip("'\""))[-1]
        about = {
            "subtitle": " · ".join([name] * ("." in name) + period),
            "facts": [row for row in summary.rows() if row[0] in _FACTS_SHOWN],
            "top_items": [(label, n, n / total) for label, n in summary.top_items.items()],
        }
    tiles["rules"] = n_rules
    return about | {"tiles": {name: f"{n:,}" for name, n in tiles.items() if n is not None}}


def _asset(name: str) -> str:
    return (files("basketry.report") / "assets" / name).read_text(encoding="utf-8")
