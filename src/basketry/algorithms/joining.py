"""Candidate generation: the self-join and the subset test of Agrawal and Srikant (1994).

Two promising siblings P+a and P+b join to P+a+b. Its other subsets lack one item of P. For each
of those, the node of P+a without that item is looked up once, and its children are merged with
the siblings. A candidate is made when the last of its subsets turns promising, so joining again
and again on a growing trie never makes it twice.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from basketry.algorithms.job import STEP_WORK, Job, Work
from basketry.algorithms.trie import BYTES_PER_NODE, ROOT, Nodes, Trie
from basketry.engine.bounds import Bounds, Gauges, measure, weigh_candidates
from basketry.engine.columns import Ragged
from basketry.engine.compiling import inline, kernel
from basketry.engine.spans import Ints

UNPROMISING, PROMISING, FRESH = 0, 1, 2
"""A node's standing. FRESH is promising since the last join."""

PASSED, VIOLATES = 0, -1
"""Verdicts on a joined set. Any other has a bit for each item without which it is not promising."""

_BATCH = 1 << 16
_NOWHERE = -1


class _Promising(NamedTuple):
    """The promising nodes as lists of siblings."""

    offsets: Ints
    nodes: Ints
    items: Ints
    standing: Ints
    starters: int


class _Joined(NamedTuple):
    parents: Ints
    items: Ints
    verdicts: Ints
    fresh: Ints  # Work space, by sibling.
    path: Ints  # Work space.


@dataclass(frozen=True, eq=False)
class Candidates:
    parents: Ints
    items: Ints

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, chosen: Ints) -> "Candidates":
        return Candidates(self.parents[chosen], self.items[chosen])

    def sets(self, trie: Trie) -> Ragged:
        prefixes = trie.sets(self.parents.astype(np.int64))
        items = np.insert(prefixes.values, prefixes.offsets[1:], self.items)
        return Ragged.from_lengths(prefixes.lengths + 1, items)


def join(
    job: Job,
    trie: Trie,
    standing: Ints,
    starters: int | None = None,
    bounds: Bounds | None = None,
) -> Work[Candidates]:
    """The sets whose subsets are all promising, at least one of them freshly so.

    Only sets whose first item is below `starters` are made or looked for. `bounds` must be
    anti-monotone.
    """
    siblings = trie.children(standing)
    promising = _Promising(
        siblings.offsets,
        siblings.values,
        trie.nodes.items[siblings.values],
        standing.astype(np.int8, copy=False),
        trie.n_items if starters is None else starters,
    )
    # A candidate is one item longer than its fresh subset.
    fresh = trie.nodes.lengths[1:][standing[1:] == FRESH]
    lengths = (
        int(fresh.min(initial=job.max_length)),
        min(job.max_length, int(fresh.max(initial=0)) + 1),
    )
    room = _BATCH + trie.n_items
    out = _Joined._make([*np.empty((4, room), np.int32), np.empty(room, np.int64)])
    gauges = None if bounds is None else bounds.new_gauges()
    parents, items = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    place, size = 0, len(trie)
    while place < len(promising.nodes):
        place, n = _join(trie.nodes, promising, lengths, gauges, place, out)
        batch, verdicts = Candidates(out.parents[:n], out.items[:n]), out.verdicts[:n]
        if job.recorder:
            job.recorder.note_joined(batch.sets(trie), verdicts)
        batch = batch[verdicts == PASSED]
        parents.append(batch.parents)
        items.append(batch.items)
        size += len(batch)
        job.require(size * BYTES_PER_NODE, f"At least {size:,} candidates")
        yield
    return Candidates(np.concatenate(parents), np.concatenate(items))


def admit(job: Job, trie: Trie, candidates: Candidates) -> None:
    trie.add(candidates.parents, candidates.items)
    job.effort.nodes += len(candidates)


@kernel
def _join(
    nodes: Nodes,
    promising: _Promising,
    lengths: tuple[int, int],
    gauges: Gauges | None,
    place: int,
    out: _Joined,
) -> tuple[int, int]:
    """Join promising nodes from `place` on. Gives the next place and the number of sets."""
    n_sets = work = 0
    while place < len(promising.nodes) and n_sets < _BATCH and work < STEP_WORK:
        node = promising.nodes[place]
        place += 1
        end, length = promising.offsets[nodes.parents[node] + 1], nodes.lengths[node]
        work += 1
        if place == end or not lengths[0] <= length < lengths[1]:
            continue
        path, above = out.path[:length], node
        for position in range(length - 1, -1, -1):
            path[position] = nodes.items[above]
            above = nodes.parents[above]
        if path[0] >= promising.starters:
            continue
        items, verdicts = promising.items[place:end], out.verdicts[n_sets : n_sets + end - place]
        for number, sibling in enumerate(promising.nodes[place:end]):
            out.fresh[number] = (promising.standing[node] | promising.standing[sibling]) & FRESH
        verdicts[:] = PASSED
        if gauges is not None:
            _mark_violators(gauges, path, items, verdicts)
        above = nodes.parents[node]
        for lacking in range(length - 2, -1, -1):
            above = nodes.parents[above]
            if above != ROOT or path[1] < promising.starters:
                subset = _descend(promising, above, path[lacking + 1 :])
                work += _mark_missing(promising, subset, items, lacking, verdicts, out.fresh)
        for number, item in enumerate(items):
            out.parents[n_sets], out.items[n_sets] = node, item
            out.verdicts[n_sets] = verdicts[number]
            n_sets += out.fresh[number] != 0
        work += len(items) + 4 * length * length
    return place, n_sets


@inline
def _descend(promising: _Promising, node: int, path: Ints) -> int:
    """The promising node at the end of a path, or _NOWHERE."""
    for item in path:
        low, size = promising.offsets[node], promising.offsets[node + 1] - promising.offsets[node]
        while size > 1:
            half = size >> 1
            low += half * (promising.items[low + half] <= item)
            size -= half
        if not size or promising.items[low] != item:
            return _NOWHERE
        node = promising.nodes[low]
    return node


@inline
def _mark_missing(
    promising: _Promising, subset: int, items: Ints, lacking: int, verdicts: Ints, fresh: Ints
) -> int:
    start = end = 0
    if subset != _NOWHERE:
        start, end = promising.offsets[subset], promising.offsets[subset + 1]
    child = start
    for number, item in enumerate(items):
        while child < end and promising.items[child] < item:
            child += 1
        if child < end and promising.items[child] == item:
            fresh[number] |= promising.standing[promising.nodes[child]] & FRESH
        else:
            verdicts[number] |= 1 << min(lacking, 30)
    return int(child - start + len(items))


@inline
def _mark_violators(gauges: Gauges, path: Ints, items: Ints, verdicts: Ints) -> None:
    gauges.items[: len(items)] = items
    for clause in range(len(gauges.tallies)):
        measure(gauges, clause, path, len(items))
        weigh_candidates(gauges, clause, len(items))
        for number in range(len(items)):
            if not gauges.verdicts[number]:
                gauges.tallies[clause].candidates += verdicts[number] == PASSED
                verdicts[number] = VIOLATES
