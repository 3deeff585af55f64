"""One job for every verb, reader and writer, on the synthetic shop.

`basketry warmup` runs them to compile every kernel, and the benchmarks time them. Thresholds are
shares of the baskets, so a job finds about the same patterns in a shop of any size.
"""

import gzip
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl

import basketry as bk
from basketry.algorithms.methods import METHODS
from basketry.engine.itemsets.request import KINDS

_LONG: dict[str, Any] = {"basket": "basket", "item": "product"}
_CHEAP = "sum(price) <= 6 and distinct(category) >= 2"


@dataclass(frozen=True)
class Shop:
    """The shop in each form that a job starts from. Files go to `folder`."""

    sales: pl.DataFrame
    folder: Path

    @cached_property
    def tx(self) -> bk.Transactions:
        facts: dict[str, Any] = {"attributes": bk.example.products()}
        facts |= {"taxonomy": ["department", "category"], "customer": "customer", "time": "date"}
        return bk.transactions(self.sales, **_LONG, **facts)

    @cached_property
    def by_region(self) -> bk.Transactions:
        return bk.transactions(self.sales, **_LONG, customer="customer", dimensions="region")

    @cached_property
    def shuffled(self) -> pl.DataFrame:
        return self.sales.sample(fraction=1, shuffle=True, seed=0)

    @cached_property
    def lists(self) -> list[list[str]]:
        baskets = self.sales.group_by("basket", maintain_order=True).agg("product")
        return baskets["product"].to_list()

    @cached_property
    def numbers(self) -> list[list[int]]:
        codes = {label: code for code, label in enumerate(self.tx.labels)}
        return [[codes[label] for label in basket] for basket in self.lists]

    @cached_property
    def rules(self) -> bk.Rules:
        return bk.rules(self.tx, min_support=0.002)

    @cached_property
    def recommender(self) -> bk.Recommender:
        return bk.Recommender().fit(self.tx)

    def file(self, name: str) -> Path:
        """The sales as `sales.csv`, `sales.csv.gz`, `sales.parquet` or `baskets.txt`."""
        if not (path := self.folder / name).exists():
            if name == "sales.parquet":
                self.sales.write_parquet(path)
            elif name == "baskets.txt":
                path.write_text("".join(",".join(basket) + "\n" for basket in self.lists), "utf-8")
            else:
                text = self.sales.write_csv().encode()
                path.write_bytes(gzip.compress(text, 1) if name.endswith(".gz") else text)
        return path

    def written(self, suffix: str) -> Path:
        self.rules.write(path := self.folder / f"rules.{suffix}")
        return path


Job = tuple[str, Callable[[], object]]


def jobs(shop: Shop) -> Iterator[Job]:
    """Each job's name and call."""
    for part in (_reading, _itemsets, _rules, _levels, _sequences, _uses, _results):
        yield from part(shop)


def _reading(shop: Shop) -> Iterator[Job]:
    for name in ("sales.csv", "sales.csv.gz", "sales.parquet"):
        yield (
            f"read {name}",
            partial(lambda name: len(bk.transactions(shop.file(name), **_LONG)), name),
        )
    yield "read baskets.txt", lambda: len(bk.transactions(shop.file("baskets.txt")))
    yield "read a frame", lambda: bk.transactions(shop.sales, **_LONG)
    yield "read a frame in any order", lambda: bk.transactions(shop.shuffled, **_LONG)
    yield "read lists of text", lambda: bk.transactions(shop.lists)
    yield "read lists of integers", lambda: bk.transactions(shop.numbers)
    yield "summary", lambda: shop.tx.summary()


def _itemsets(shop: Shop) -> Iterator[Job]:
    def mine(**options: Any) -> Callable[[], object]:
        options.setdefault("min_support", 0.001)
        return lambda: bk.itemsets(shop.tx, **options).to_polars()

    for kind in KINDS:
        yield f"itemsets, {kind}", mine(kind=kind)
    yield "itemsets, top", mine(min_support=None, min_length=3, kind="generators")
    yield "itemsets, where", mine(where=_CHEAP)
    yield "itemsets, from disk", mine(projection="partition", scratch=shop.folder)
    yield "count_itemsets", lambda: bk.count_itemsets(shop.tx, min_support=0.001)
    for method in METHODS:
        yield f"itemsets, {method}", mine(algorithm=method, min_support=0.005)
        yield (
            f"itemsets, {method}, where",
            mine(algorithm=method, min_support=0.005, where=_CHEAP, kind="closed"),
        )
    yield (
        "pairs",
        lambda: bk.pairs(shop.tx, min_support=0.01, where="sum(lhs.price) < min(rhs.price)"),
    )


def _rules(shop: Shop) -> Iterator[Job]:
    def mine(**options: Any) -> Callable[[], object]:
        return lambda: bk.rules(shop.tx, min_support=0.002, **options).to_polars()

    def from_loaded() -> object:
        bk.itemsets(shop.tx, min_support=0.002, kind="closed").write(shop.folder / "closed.parquet")
        return bk.rules(bk.load(shop.folder / "closed.parquet"))

    yield "rules, default", lambda: bk.rules(shop.tx)
    yield "rules", mine()
    yield "rules, where", mine(where="rhs == {'milk'} and sum(lhs.price) < 9")
    yield "rules, where on the whole", mine(where=_CHEAP)
    yield "rules, top", mine(top=50, by="leverage")
    yield "rules, significant and productive", mine(significance=0.01, prune="unproductive")
    yield "rules, negative", mine(negative=True, max_length=2)
    yield "rules, from saved closed sets", from_loaded
    yield "rules, evaluate", lambda: shop.rules.evaluate(shop.tx)


def _levels(shop: Shop) -> Iterator[Job]:
    def mine(verb: Any, **options: Any) -> Callable[[], object]:
        return lambda: verb(shop.tx, min_support=0.03, **options)

    yield "at_level", lambda: shop.tx.at_level("category")
    yield (
        "levels, each, closed",
        mine(bk.itemsets, levels="each", strategy="k_itemset", kind="closed"),
    )
    yield "levels, cross, maximal", mine(bk.itemsets, levels="cross", kind="maximal")
    yield (
        "levels, cross, where",
        mine(bk.itemsets, levels="cross", where="distinct(department) >= 2"),
    )
    yield "levels, cross, rules", mine(bk.rules, levels="cross", max_length=3, min_interest=1.3)


def _sequences(shop: Shop) -> Iterator[Job]:
    def mine(verb: Any, **options: Any) -> Callable[[], Any]:
        return lambda: verb(shop.tx, min_support=0.3, max_length=3, **options)

    yield "sequences", mine(bk.sequences)
    yield "baskets behind a sequence", lambda: mine(bk.sequences, top=1)().baskets(0)
    yield "sequences, closed", mine(bk.sequences, kind="closed")
    yield "sequences, closed, max_gap", mine(bk.sequences, kind="closed", max_gap="30d")
    yield "sequences, where", mine(bk.sequences, where="'milk' in items and sum(price) < 6")
    yield "sequence_rules, predict", lambda: mine(bk.sequence_rules)().predict([["milk"]])


def _uses(shop: Shop) -> Iterator[Job]:
    def classify() -> object:
        rows, large = shop.sales.select("store", "product", "price"), shop.sales["quantity"] > 1
        return bk.RuleClassifier().fit(rows, large).predict(rows)

    def cube() -> object:
        columns, least = ["region", "store", "product"], len(shop.sales) // 1000 + 1
        return bk.cube(shop.sales, columns, measure="price", min_count=least).gradients(2)

    yield "Recommender, fit", lambda: bk.Recommender().fit(shop.tx)
    yield "Recommender, recommend", lambda: shop.recommender.recommend(shop.lists)
    yield "contrast", lambda: bk.contrast(shop.by_region, by="region")
    yield "cube, gradients", cube
    if find_spec("sklearn"):
        yield "RuleClassifier", classify


def _results(shop: Shop) -> Iterator[Job]:
    yield "filter, sort", lambda: shop.rules.filter("sum(lhs.price) < 5 and lift > 1").sort("lift")
    yield (
        "further measures",
        lambda: shop.rules.with_columns("fisher_p", "adjusted_lift", "customers"),
    )
    yield "baskets behind a rule", lambda: shop.rules.baskets(0)
    for suffix in ("parquet", "csv", "jsonl", "xlsx", "graphml", "pmml"):
        yield f"write {suffix}", partial(shop.written, suffix)
    for suffix in ("parquet", "pmml"):
        yield f"load {suffix}", partial(bk.load, shop.folder / f"rules.{suffix}")
    yield "report", lambda: shop.rules.report(shop.folder / "report.html")
    yield "plot", lambda: shop.rules.plot("graph")
