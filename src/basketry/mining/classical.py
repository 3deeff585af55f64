"""Runs a classical method on baskets in memory."""

from collections.abc import Generator
from dataclasses import replace

from basketry.algorithms.methods import Method
from basketry.algorithms.rows import InMemory
from basketry.data.model import Transactions
from basketry.engine.columns import Chunk
from basketry.mining.resources import Resources
from basketry.query.planning import SetPlan


def find_with(
    method: Method,
    tx: Transactions,
    resources: Resources,
    *,
    min_count: int,
    kind: str,
    lengths: tuple[int, int | None],
    plan: SetPlan | None = None,
) -> Generator[Chunk]:
    """The chunks that the default search would give, in the method's own order."""
    if plan is not None:
        longest = min(lengths[1] or plan.max_length, plan.max_length)
        lengths = (max(lengths[0], plan.min_length), longest)
    search = method.search(
        InMemory(tx.baskets, tx.weights, len(tx.labels)),
        min_count=min_count,
        kind=kind,
        lengths=lengths,
        memory_limit=resources.memory_limit,
        allowed=None if plan is None else plan.candidates,
        bounds=None if plan is None else plan.bounds,
    )
    # On the caller's thread, Ctrl-C also acts between the NumPy calls within a step.
    return replace(resources, threads=1).run(search, f"Mining with {method.name}")
