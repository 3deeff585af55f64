"""Runs a classical method."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

import numpy as np

from basketry.algorithms.methods import Method
from basketry.algorithms.rows import InMemory, Source
from basketry.data.model import Transactions
from basketry.engine.columns import Chunk, take_rows
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.errors import BasketryError
from basketry.mining.resources import Resources
from basketry.query.planning import SetPlan


def find_with(
    method: Method,
    tx: Transactions,
    resources: Resources,
    query: ItemsetQuery,
    plan: SetPlan | None,
) -> Generator[Chunk]:
    """The chunks that the default search would give, in the method's own order."""
    search = method.search(
        _source_for(method, tx, resources),
        min_count=query.threshold,
        kind=query.kind,
        lengths=(query.min_length, query.max_length),
        memory_limit=resources.memory_limit,
        allowed=None if plan is None else plan.candidates,
        bounds=None if plan is None else plan.bounds,
    )
    # On the caller's thread, Ctrl-C also acts between the NumPy calls within a step.
    with closing(replace(resources, threads=1).run(search, f"Mining with {method.name}")) as chunks:
        for chunk in chunks:
            is_wanted = chunk["count"] >= query.floor
            yield chunk if is_wanted.all() else take_rows(chunk, np.flatnonzero(is_wanted))


def _source_for(method: Method, tx: Transactions, resources: Resources) -> Source:
    if resources.disk.way is not None:
        raise BasketryError(
            f"projection={resources.disk.way!r} goes with the default search, not with "
            f"algorithm={method.name!r}. Leave one of them out."
        )
    if not tx.bytes_to_load or (source := resources.disk.sources.get(tx)) is None:
        return InMemory(tx.baskets, tx.weights, len(tx.labels))
    if method.name not in ("partition", "sampling"):
        raise BasketryError(
            f"algorithm={method.name!r} keeps the baskets in memory, and they need more than "
            "memory_limit allows. Use 'auto', 'partition' or 'sampling', or raise memory_limit."
        )
    return source
