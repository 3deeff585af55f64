"""`trace` and `compare`: how the classical methods go about one job."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import polars as pl

from basketry.algorithms.methods import (
    AUTO,
    METHODS,
    OWNERS,
    Method,
    MethodOptions,
    choose_method,
    given_options,
)
from basketry.algorithms.recording import TOO_LONG, Recorder
from basketry.arguments import length_range, one_of
from basketry.data.model import Transactions
from basketry.data.reading import transactions
from basketry.engine.columns import no_sets
from basketry.engine.itemsets.request import KINDS, ItemsetQuery
from basketry.errors import BasketryError, TooManyPatterns
from basketry.mining.constraining import Constraint
from basketry.mining.finding import Finder
from basketry.mining.itemsets.verbs import itemsets
from basketry.mining.resources import Resources
from basketry.mining.streams import Stream
from basketry.query.thresholds import count_threshold
from basketry.results.itemsets import Itemsets
from basketry.results.traces import Comparison, Trace

MOST_TRACED_BASKETS = 100
MOST_TRACED_ITEMS = 100
# Far more than a readable trace needs. It stops work that writes no steps, such as mining a part.
_TRACE_MEMORY = 32 << 20

# A run that is shorter than this is repeated, since it may have been mostly compiling.
_REPEAT_UNDER_SECONDS = 20
_FIGURES = ("scans", "candidates", "nodes")


def trace(
    data: Any,
    *,
    algorithm: str = "apriori",
    min_support: float | None = None,
    min_count: int | None = None,
    kind: str | None = None,
    max_length: int | None = None,
    where: str | None = None,
    **options: Unpack[MethodOptions],
) -> Trace:
    """Mine a small input with a classical method, and keep the tables that it works with.

    The arguments are those of `itemsets`, and `kind` is "closed" for CHARM unless given.

    >>> import basketry as bk
    >>> steps = bk.trace([["a", "b"], ["a", "b"], ["a", "c"]], min_count=2)
    >>> steps["L2"].rows
    [{'items': ['a', 'b'], 'count': 2}]
    """
    tx = transactions(data)
    n_rows, n_items = len(tx.baskets), len(tx.labels)
    if n_rows > MOST_TRACED_BASKETS or n_items > MOST_TRACED_ITEMS:
        raise BasketryError(
            f"A trace takes up to {MOST_TRACED_BASKETS} baskets and {MOST_TRACED_ITEMS} items, got "
            f"{n_rows:,} and {n_items:,}. Trace a few of the baskets, or use compare to see "
            "what each method does with them all."
        )
    name = one_of("algorithm", algorithm, METHODS)
    threshold = _threshold("trace", min_support, min_count, tx.total)
    # The usual defaults suit thousands of rows, and on a handful would show nothing of the idea.
    small = {"buckets": 7, "partitions": 2, "sample": 0.5, "interval": max(-(-n_rows // 2), 1)}
    small["look_ahead"] = False
    chosen = {option: value for option, value in small.items() if OWNERS[option] == name}
    method = choose_method(name, chosen | given_options(options, [name]), tx.labels)
    assert method is not None
    recorder, kind = Recorder(tx.labels), kind or ("closed" if name == "charm" else "all")
    query = ItemsetQuery(threshold, one_of("kind", kind, KINDS), *length_range(1, max_length))
    try:
        result = _traced(tx, replace(method, recorder=recorder), query, where)
    except TooManyPatterns:
        raise BasketryError(TOO_LONG) from None
    recorder.result(result.chunk, kind)
    return Trace(name, recorder.steps, result)


def compare(
    data: Any,
    *,
    algorithms: Sequence[str] | None = None,
    min_support: float | None = None,
    min_count: int | None = None,
    kind: str = "all",
    min_length: int = 1,
    max_length: int | None = None,
    where: str | None = None,
    memory_limit: int | str | None = None,
    progress: bool | None = None,
    **options: Unpack[MethodOptions],
) -> Comparison:
    """Run the same job with several algorithms, each on one thread, and tabulate their work.

    `algorithms` is "auto" and every classical method unless given. The other arguments are those
    of `itemsets`.

    >>> import basketry as bk
    >>> baskets = [["a", "b", "c"], ["a", "b", "c"], ["a", "d"]]
    >>> table = bk.compare(baskets, min_count=2, algorithms=["apriori", "partition"]).to_polars()
    >>> table.select("algorithm", "itemsets", "scans").rows()
    [('apriori', 7, 3), ('partition', 7, 2)]
    """
    tx = transactions(data)
    asked: Any = algorithms or (AUTO, *METHODS)
    asked = asked if isinstance(asked, Iterable) and not isinstance(asked, str) else [asked]
    names = list(dict.fromkeys(one_of("algorithms", name, (AUTO, *METHODS)) for name in asked))
    threshold = _threshold("compare", min_support, min_count, tx.total)
    given = given_options(options, names)
    plan = partial(
        itemsets.stream,
        tx,
        min_count=threshold,
        kind=kind,
        min_length=min_length,
        max_length=max_length,
        where=where,
        threads=1,
        memory_limit=memory_limit,
        progress=progress,
    )
    # Every option is checked before anything runs.
    streams = {
        name: plan(algorithm=name, **{o: v for o, v in given.items() if OWNERS[o] == name})
        for name in names
    }
    rows, notes = [], []
    for name, stream in streams.items():
        rows.append({"algorithm": name})
        try:
            rows[-1] |= _measured(stream)
        except TooManyPatterns as error:
            notes.append(f"{name} stopped. {error}")
    schema = {"algorithm": pl.String, "itemsets": pl.Int64, "seconds": pl.Float64}
    table = pl.DataFrame(rows, schema=schema | dict.fromkeys(_FIGURES, pl.Int64))
    title = f"Itemsets of kind {kind} in {tx.total:,} baskets, at min_count={threshold}"
    return Comparison(table, title, notes)


def _threshold(verb: str, min_support: object, min_count: object, total: int) -> int:
    threshold = count_threshold(min_support, min_count, total)
    if threshold is None:
        raise BasketryError(f"{verb} needs a threshold, such as min_count=2 or min_support=0.05.")
    return threshold


def _traced(tx: Transactions, method: Method, query: ItemsetQuery, where: str | None) -> Itemsets:
    settings = {"min_count": query.min_count, "kind": query.kind, "max_length": query.max_length}
    given = {name: value for name, value in settings.items() if value is not None}
    empty = Itemsets(
        no_sets(len(tx.labels)), tx.labels, tx.total, given, data=tx, effort=method.effort
    )
    finder = Finder(tx, Resources.of(1, _TRACE_MEMORY, False), method=method)
    stream = Stream(
        empty, lambda: finder.sets(query), _TRACE_MEMORY, str, lambda: "None was found."
    )
    if where is None:
        return stream.collect()
    # No item is ruled out as infrequent here: finding that out is the method's first step.
    constraint = Constraint.of(where, empty, tx, min_count=0)
    narrowed, plan = constraint.for_itemsets(query)
    chunks = constraint.tested(replace(finder, plan=plan).sets(narrowed))
    return constraint.shown_in(replace(stream, chunks=lambda: chunks)).collect()


def _measured(stream: Stream[Itemsets]) -> dict[str, Any]:
    for _ in range(2):
        start = time.perf_counter()
        n_sets = sum(map(len, stream))
        if (seconds := time.perf_counter() - start) > _REPEAT_UNDER_SECONDS:
            break
    effort = {figure: getattr(stream.empty.effort, figure, None) for figure in _FIGURES}
    return {"itemsets": n_sets, "seconds": seconds, **effort}
