"""Eclat and CHARM: two scans turn the rows into a list of rows for each frequent item."""

import numpy as np

from basketry.algorithms.diffsets import (
    CLASS,
    CLOSED,
    MEMBER,
    NO_SET,
    STATE,
    Lattice,
    Layout,
    explore,
)
from basketry.algorithms.job import STEP_WORK, Job, Mining
from basketry.algorithms.output import Families, family_chunks
from basketry.algorithms.rows import transposed
from basketry.engine.bits import WORD
from basketry.engine.spans import Ints


def eclat(job: Job) -> Mining:
    return _mine(job, only_closed=False)


def charm(job: Job) -> Mining:
    return _mine(job, only_closed=True)


def _mine(job: Job, *, only_closed: bool) -> Mining:
    counts = yield from job.count_items()
    items = job.items()
    items = items[counts[items] >= job.min_count]
    items = items[np.argsort(counts[items], kind="stable")]
    rows = yield from job.load(items)
    holders, heaviest = transposed(rows.baskets, len(items)), int(rows.weights.max(initial=1))
    layout = Layout(
        *(rows.baskets.offsets, rows.baskets.values, rows.weights, holders.offsets, holders.values),
        codes=items,
        n_digits=heaviest.bit_length() * (heaviest > 1),
    )
    lattice = _first_class(job, layout, counts[items], only_closed)
    if job.recorder:
        job.recorder.row_lists(job.source, items, counts[items], layout)
    families, state = Families.empty(len(items)), lattice.state[0]
    while state["depth"] >= 0:
        visited = int(state["n_nodes"])
        explore(layout, lattice, families, 1 if job.recorder else STEP_WORK)
        if job.recorder and state["n_nodes"] > visited:
            job.recorder.equivalence_class(layout, lattice)
        lattice = _with_room(job, lattice)
        job.effort.progress = state["first_item"] / max(len(items), 1)
        yield from family_chunks(job, families)
        yield None
    job.effort.nodes += int(state["n_nodes"])
    job.effort.candidates += int(state["n_candidates"])


def _first_class(job: Job, layout: Layout, counts: Ints, only_closed: bool) -> Lattice:
    n_items, n_words = len(counts), len(layout.weights) // WORD + 1
    depth = int(np.diff(layout.row_offsets).max(initial=0)) + 2
    members, classes = np.zeros(n_items, MEMBER), np.zeros(depth, CLASS)
    members["item"], members["count"], classes["end"][0] = np.arange(n_items), counts, n_items
    return Lattice(
        state=np.zeros(1, STATE),
        classes=classes,
        members=members,
        words=np.empty(0, np.int64),
        word_numbers=np.empty(0, np.int32),
        path=np.empty(depth, np.int64),
        closed=np.zeros(2, CLOSED),
        closed_items=np.empty(depth, np.int32),
        chains=np.full(2, NO_SET),
        by_item=np.empty(n_items, np.int64),
        taken=np.zeros(n_words, np.int64),
        digits=np.empty(n_words * layout.n_digits, np.int64),
        min_count=job.min_count,
        # A long closed set is the evidence against its short subsets, so CHARM needs them all.
        max_length=depth if only_closed else job.max_length,
        only_closed=only_closed,
    )


def _with_room(job: Job, lattice: Lattice) -> Lattice:
    state, diffsets, stored = lattice.state[0], "The diffsets", "CHARM's closed sets"
    lattice = lattice._replace(
        members=job.with_room(lattice.members, state["members_needed"], diffsets),
        words=job.with_room(lattice.words, state["words_needed"], diffsets),
        word_numbers=job.with_room(lattice.word_numbers, state["words_needed"], diffsets),
        closed=job.with_room(lattice.closed, state["closed_needed"], stored),
        closed_items=job.with_room(lattice.closed_items, state["closed_items_needed"], stored),
    )
    if len(lattice.chains) == len(lattice.closed):
        return lattice
    state["n_chained"] = 0
    return lattice._replace(chains=np.full(len(lattice.closed), NO_SET))
