"""The one way out for found sets: within the length limits, as ascending item codes.

A *family* is a count, some items that each of its sets holds, and some optional items of which
each subset makes another set with that count. Single paths and perfect extensions yield families.
"""

from typing import NamedTuple

import numpy as np

from basketry.algorithms.job import Job, Mining
from basketry.algorithms.trie import Trie
from basketry.engine.columns import Ragged, code_type
from basketry.engine.compiling import inline, kernel
from basketry.engine.spans import Ints, Records, record_type

_CHUNK_SETS = 1 << 16
_CHUNK_ITEMS = 1 << 20
_CURSOR = record_type("family", "n_chosen")
_NOT_STARTED = -1


class Families(NamedTuple):
    """A member is twice its item code, plus one if it is optional. Members come in any order."""

    offsets: Ints
    members: Ints
    counts: Ints
    size: Ints  # Its one element is the number of families.

    @classmethod
    def empty(cls, n_items: int) -> "Families":
        return cls(
            np.zeros(_CHUNK_SETS + 1, np.int64),
            np.empty(_CHUNK_ITEMS + n_items, np.int64),
            np.empty(_CHUNK_SETS, np.int64),
            np.zeros(1, np.int64),
        )


class _Expansion(NamedTuple):
    cursor: Records
    optional: Ints  # The places of the optional members.
    chosen: Ints  # The current combination, as ascending indices into `optional`.


@inline
def is_full(families: Families) -> bool:
    size = families.size[0]
    return bool(size == _CHUNK_SETS or families.offsets[size] >= _CHUNK_ITEMS)


@inline
def add_family(families: Families, members: Ints, count: int) -> None:
    size = families.size[0]
    start = families.offsets[size]
    families.members[start : start + len(members)] = members
    families.offsets[size + 1], families.counts[size] = start + len(members), count
    families.size[0] = size + 1


def family_chunks(job: Job, families: Families) -> Mining:
    """Multiply the families out, which leaves none."""
    widest = int(np.diff(families.offsets[: families.size[0] + 1]).max(initial=0))
    cursor = np.array([(0, _NOT_STARTED)], _CURSOR)
    state = _Expansion(cursor, *np.empty((2, widest), np.int64))
    while cursor["family"][0] < families.size[0]:
        offsets, counts = np.zeros(_CHUNK_SETS + 1, np.int64), np.empty(_CHUNK_SETS, np.int64)
        items = np.empty(_CHUNK_ITEMS + widest + 1, np.int32)
        n = _expand(families, state, job.min_length, job.max_length, (offsets, items, counts))
        codes = items[: offsets[n]].astype(code_type(job.source.n_items))
        yield {"items": Ragged(offsets[: n + 1].copy(), codes), "count": counts[:n].copy()}
    families.size[0] = 0


def trie_chunks(job: Job, trie: Trie, nodes: Ints, codes: Ints | None = None) -> Mining:
    """The sets of these nodes. `codes` translates a trie whose items were renumbered."""
    nodes = nodes[trie.nodes.lengths[nodes] >= job.min_length]
    for first in range(0, len(nodes), _CHUNK_SETS):
        chunk = trie.chunk(nodes[first : first + _CHUNK_SETS])
        if codes is None:
            yield chunk
        else:
            sets, size = chunk["items"], np.array([len(chunk["count"])])
            members = 2 * codes[sets.values].astype(np.int64)
            yield from family_chunks(job, Families(sets.offsets, members, chunk["count"], size))


@kernel
def _expand(
    families: Families, state: _Expansion, shortest: int, longest: int, out: tuple[Ints, Ints, Ints]
) -> int:
    """Write sets until the chunk is full: for each family, its combinations by rising size."""
    offsets, items, counts = out
    cursor, chosen = state.cursor[0], state.chosen
    n_sets = end = 0
    while cursor.family < families.size[0]:
        family = cursor.family
        members = families.members[families.offsets[family] : families.offsets[family + 1]]
        n_optional = _sort_members(members, state.optional)
        n_required, n_chosen = len(members) - n_optional, cursor.n_chosen
        if n_chosen == _NOT_STARTED:
            n_chosen = max(shortest - n_required, 0)
            _first_combination(chosen, min(n_chosen, n_optional))
        while n_chosen <= min(n_optional, longest - n_required):
            if n_sets == _CHUNK_SETS or end >= _CHUNK_ITEMS:
                cursor.n_chosen = n_chosen
                return n_sets
            for index in chosen[:n_chosen]:
                members[state.optional[index]] -= 1
            for member in members:
                items[end] = member >> 1
                end += ~member & 1
            for index in chosen[:n_chosen]:
                members[state.optional[index]] += 1
            counts[n_sets] = families.counts[family]
            n_sets += 1
            offsets[n_sets] = end
            if not _next_combination(chosen[:n_chosen], n_optional):
                n_chosen += 1
                _first_combination(chosen, min(n_chosen, n_optional))
        cursor.family, cursor.n_chosen = family + 1, _NOT_STARTED
    return n_sets


@inline
def _sort_members(members: Ints, optional: Ints) -> int:
    """Sort by insertion, list the places of the optional members, and give their number."""
    for place, member in enumerate(members):
        while place and members[place - 1] > member:
            members[place] = members[place - 1]
            place -= 1
        members[place] = member
    n_optional = 0
    for place, member in enumerate(members):
        optional[n_optional] = place
        n_optional += member & 1
    return n_optional


@inline
def _first_combination(chosen: Ints, size: int) -> None:
    for index in range(size):
        chosen[index] = index


@inline
def _next_combination(chosen: Ints, n_optional: int) -> bool:
    for index in range(len(chosen) - 1, -1, -1):
        if chosen[index] < n_optional - len(chosen) + index:
            chosen[index] += 1
            for later in range(index + 1, len(chosen)):
                chosen[later] = chosen[later - 1] + 1
            return True
    return False
