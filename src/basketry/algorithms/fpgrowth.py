"""FP-growth: one scan for the f-list, one for the tree, and then `fptree` grows the patterns."""

import numpy as np

from basketry.algorithms.constraints import convertible_values, required_group
from basketry.algorithms.fptree import BUILT, NO_NODE, NODE, SELECT, STATE, TREE, Base, Forest, grow
from basketry.algorithms.job import STEP_WORK, Job, Mining
from basketry.algorithms.output import Families, family_chunks
from basketry.algorithms.rows import Rows
from basketry.engine.spans import Ints

_WHAT = "The FP-trees"


def fpgrowth(job: Job) -> Mining:
    counts = yield from job.count_items()
    f_list = _f_list(job, counts)
    # A base lists its paths from the leaf up, so the rows are sorted by the reversed f-list.
    rows = yield from job.load(f_list[::-1])
    forest = _plant(job, rows, f_list, counts[f_list])
    if job.recorder:
        job.recorder.f_list(f_list, counts[f_list], _priorities(job) is not None)
    gauges = None if job.bounds is None else job.bounds.new_gauges()
    families, state, shows = Families.empty(len(f_list)), forest.state[0], bool(job.recorder)
    while state["depth"] >= 0:
        grow(forest, gauges, families, 2**62 if shows else STEP_WORK, shows)
        if job.recorder and state["phase"] == BUILT:
            job.recorder.tree(forest)
        forest = forest._replace(nodes=job.with_room(forest.nodes, state["nodes_needed"], _WHAT))
        if n_items := forest.trees[1]["root"] - forest.trees[1]["header"]:
            job.effort.progress = 1 - forest.trees[1]["items_left"] / n_items
        yield from family_chunks(job, families)
        yield None
    job.effort.nodes += int(state["n_nodes"])
    job.effort.candidates += int(state["n_candidates"])


def _f_list(job: Job, counts: Ints) -> Ints:
    """The frequent items, commonest first, unless a constraint sets the order."""
    items = job.items()
    items = items[counts[items] >= job.min_count]
    given = job.tuning.item_order or ()
    ties = np.full(len(counts), len(given))
    ties[list(given)] = np.arange(len(given))
    keys = [ties[items], -counts[items]]
    # Patterns grow from the end of the f-list, so that is where the highest priorities go.
    if (priorities := _priorities(job)) is not None:
        keys.append(priorities[items])
    return items[np.lexsort(keys)]


def _priorities(job: Job) -> Ints | None:
    """By item: a convertible constraint's values, or whether a succinct one requires it."""
    values = convertible_values(job.bounds)
    return required_group(job.bounds, job.source.n_items) if values is None else values


def _plant(job: Job, rows: Rows, f_list: Ints, counts: Ints) -> Forest:
    """A forest whose first base is the rows. No later base is larger."""
    n_items, size = len(f_list), len(rows.baskets.values)
    depth = int(rows.baskets.lengths.max(initial=0)) + 3
    n_nodes = 2 * n_items + size + 1
    job.require(n_nodes * NODE.itemsize, _WHAT)
    # The spare half is for conditional trees, and costs no memory until they use it.
    nodes = np.empty(min(2 * n_nodes, job.memory_limit // NODE.itemsize), NODE)
    nodes["item"][:n_items] = f_list
    nodes["link"][:1] = NO_NODE  # Reading ahead past the end of a chain stays there.
    trees, state = np.zeros(depth, TREE), np.zeros(1, STATE)
    trees["end"][0] = n_items
    state["phase"], state["n_paths"], state["n_items"] = SELECT, len(rows), n_items
    items = np.subtract(n_items - 1, rows.baskets.values, out=rows.baskets.values)
    return Forest(
        state=state,
        trees=trees,
        nodes=nodes,
        slots=np.empty(4 * len(rows) + 2, np.int32),
        base=Base(rows.baskets.offsets, items, rows.weights, counts, np.zeros(n_items, np.int32)),
        kept=np.empty(depth, np.int64),
        members=np.empty(depth, np.int64),
        pattern=np.empty(depth, np.int64),
        min_count=job.min_count,
        max_length=job.max_length,
        # Bounds judge one item at a time, and could not stop a trunk from being multiplied out.
        uses_trunks=job.tuning.single_path and job.bounds is None,
    )
