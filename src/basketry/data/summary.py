"""What was read, what was dropped, and what the baskets look like."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import polars as pl

from basketry.data.dates import iso_text
from basketry.data.model import Origin, Transactions
from basketry.printable import printable

_TOP_ITEMS = 10
_LOOKALIKES_SHOWN = 5
_OUTSIZED_FACTOR = 5  # Times the median size. Pairs grow with the square: 25 baskets' worth.
_OUTSIZED_FROM = 20
_LAYOUTS = {
    "baskets": "a basket on each row",
    "long": "a line for each item of a basket",
    "onehot": "a column for each item",
    "table": "a table of column=value items",
}


class Rung(NamedTuple):
    """How many itemsets one threshold gives."""

    min_support: float
    min_count: int
    itemsets: int
    exact: bool
    """If not, there are more than `itemsets`."""


@dataclass(frozen=True, repr=False)
class Summary:
    """Facts about Transactions. Print it, or read its fields."""

    origin: Origin
    baskets: int
    items: int
    empty_baskets: int
    customers: int | None
    period: tuple[str, str] | None
    sizes: dict[str, float]
    """The min, median, mean, 99th percentile and max of the basket sizes."""
    top_items: dict[str | int, int]
    outsized_above: int
    outsized_baskets: int
    outsized_pair_share: float
    """The share of all pairs of items in a basket that the outsized baskets make."""
    case_variants: list[list[str]]
    """Groups of labels that differ only in letter case."""
    missing_attributes: dict[str, int]
    """For each attribute, the number of items without a value."""
    taxonomy: list[str]
    """The levels with their sizes, and the items that lack a group."""
    ladder: list[Rung]
    """Falling thresholds, down to the first that gives very many itemsets."""

    def rows(self) -> list[tuple[str, list[str]]]:
        """Each heading with its lines of text."""
        origin = self.origin
        read = f"{origin.source}: {_LAYOUTS[origin.layout]}"
        read += f", {origin.lines:,} rows" if origin.lines else ""
        empty = f" ({self.empty_baskets:,} empty)" if self.empty_baskets else ""
        sizes = ", ".join(f"{name} {round(size, 1):,g}" for name, size in self.sizes.items())
        outsized = (
            f"{self.outsized_baskets:,} baskets of over {self.outsized_above:,} items make "
            f"{self.outsized_pair_share:.0%} of all pairs; max_basket_size leaves them out"
        )
        variants = [" / ".join(map(repr, labels)) for labels in self.case_variants]
        if (more := len(variants) - _LOOKALIKES_SHOWN) > 0:
            variants[_LOOKALIKES_SHOWN:] = [f"and {more:,} more"]
        attributes = [
            f"{name} (missing for {missing:,} items)" if missing else name
            for name, missing in self.missing_attributes.items()
        ]
        rows = [
            ("Read", [read, *(f"{name}: {value}" for name, value in origin.settings.items())]),
            ("Dropped", [f"{reason}: {count:,}" for reason, count in origin.dropped.items()]),
            ("Baskets", [f"{self.baskets:,}{empty}"]),
            ("Items", [f"{self.items:,}"]),
            ("Customers", [] if self.customers is None else [f"{self.customers:,}"]),
            ("Period", [" to ".join(self.period)] if self.period else []),
            ("Basket size", [sizes] if sizes else []),
            ("Outsized", [outsized] if self.outsized_baskets else []),
            ("Top items", self._top_lines()),
            ("Differ in case", variants),
            ("Attributes", attributes),
            ("Taxonomy", self.taxonomy),
            ("Thresholds", self._ladder_lines()),
        ]
        return [(heading, lines) for heading, lines in rows if lines]

    def _top_lines(self) -> list[str]:
        width = len(f"{max(self.top_items.values(), default=0):,}")
        return [
            f"{count:>{width},} {count / self.baskets:6.1%}  {label}"
            for label, count in self.top_items.items()
        ]

    def _ladder_lines(self) -> list[str]:
        cells = [
            (np.format_float_positional(share), f"{count:,}", f"{'more than ' * (not exact)}{n:,}")
            for share, count, n, exact in self.ladder
        ]
        rows = [("support", "count", "itemsets"), *cells] if cells else []
        width = max((len(count) for _, count, _ in rows), default=0)
        return [f"{share:8}  {count:>{width}}  {n}" for share, count, n in rows]

    def __repr__(self) -> str:
        rows = self.rows()
        width = max(len(heading) for heading, _ in rows) + 2
        return "\n".join(
            f"{'' if at else heading:{width}}{printable(line)}"
            for heading, lines in rows
            for at, line in enumerate(lines)
        )


def summarize(tx: Transactions, ladder: list[Rung]) -> Summary:
    by_size = tx.sizes.astype(np.float64)
    sizes = _size_figures(by_size) if tx.total else {}
    limit = max(_OUTSIZED_FROM, int(_OUTSIZED_FACTOR * sizes.get("median", 0)))
    lengths = np.arange(len(by_size))
    pairs = by_size * lengths * (lengths - 1)
    top = np.argsort(-tx.counts, kind="stable")[: min(_TOP_ITEMS, np.count_nonzero(tx.counts))]
    attributes = [] if tx.attributes is None else tx.attributes.get_columns()
    return Summary(
        origin=tx.origin,
        baskets=tx.total,
        items=int(np.count_nonzero(tx.counts)),
        empty_baskets=int(by_size[0]),
        customers=None if tx.customers is None else len(np.unique(tx.customers[tx.customers >= 0])),
        period=_period(tx),
        sizes=sizes,
        top_items=dict(zip(tx.labels.gather(top), tx.counts[top].tolist(), strict=True)),
        outsized_above=limit,
        outsized_baskets=int(by_size[limit + 1 :].sum()),
        outsized_pair_share=float(pairs[limit + 1 :].sum() / max(pairs.sum(), 1)),
        case_variants=_case_variants(tx.labels if tx.keys is None else tx.keys),
        missing_attributes={column.name: column.null_count() for column in attributes},
        taxonomy=[] if tx.taxonomy is None else tx.taxonomy.describe(),
        ladder=ladder,
    )


def _size_figures(by_size: npt.NDArray[np.float64]) -> dict[str, float]:
    running = np.cumsum(by_size)
    total = running[-1]
    return {
        "min": int(np.searchsorted(running, 1)),
        "median": int(np.searchsorted(running, total / 2)),
        "mean": float(by_size @ np.arange(len(by_size)) / total),
        "99th percentile": int(np.searchsorted(running, 0.99 * total)),
        "max": int(np.searchsorted(running, total)),
    }


def _period(tx: Transactions) -> tuple[str, str] | None:
    if tx.times is None or not len(tx.times):
        return None
    ends = pl.Series([tx.times.min(), tx.times.max()])
    if tx.time_unit == "us":
        ends = iso_text(ends.cast(pl.Datetime("us")))
    return str(ends[0]), str(ends[1])


def _case_variants(labels: pl.Series) -> list[list[str]]:
    if labels.dtype != pl.String:
        return []
    label = pl.col("label")
    frame = labels.to_frame("label").with_columns(folded=label.str.to_lowercase())
    alike = frame.filter(pl.col("folded").is_duplicated()).group_by("folded", maintain_order=True)
    return alike.agg(label)["label"].to_list()
