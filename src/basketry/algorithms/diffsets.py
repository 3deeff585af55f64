"""The kernel of Eclat and CHARM with diffsets (Zaki and Gouda, 2003; Zaki and Hsiao, 2002).

A *class* holds the frequent one-item extensions of a prefix, rarest first. Single items have their
lists of rows. Every longer set PX has its diffset d(PX), the rows of P that lack X, and then
d(PXY) = d(PY) - d(PX). Rows are renumbered within the first item's list, and a diffset is stored
as the words of a bitset that are not zero, so it gets shorter as it gets smaller.

An empty d(PXY) means that Y is in every row of PX. Eclat makes Y optional in all sets below, and
CHARM adds it to them all. If PXY has every row of PY, CHARM removes PY from its class. CHARM also
drops a set with all below it if an earlier closed set with the same rows holds it.
"""

from typing import NamedTuple

from basketry.algorithms.output import Families, add_family, is_full
from basketry.engine.bits import WORD, lowest_bit, popcount, prefetch, shift_right
from basketry.engine.compiling import inline, kernel
from basketry.engine.spans import Ints, Records, record_type

# A removed member has a count of zero. `key` is a hash of a set's rows: a sum over them.
MEMBER = record_type("item", "count", "start", "end")
CLASS = record_type("next", "end", "words_end", "n_path", "key")
CLOSED = record_type("key", "count", "start", "end", "chain")
STATE = record_type(
    *("depth", "first_item", "subsumed", "n_closed", "n_chained", "n_nodes", "n_candidates"),
    *("members_needed", "words_needed", "closed_needed", "closed_items_needed"),
)
NO_SET = -1
_AHEAD = 8
_SCRAMBLE = 0x2545F4914F6CDD1D


class Layout(NamedTuple):
    """The rows both ways round, with items numbered from the rarest."""

    row_offsets: Ints
    row_items: Ints
    weights: Ints
    item_offsets: Ints
    item_rows: Ints
    codes: Ints
    n_digits: int  # Binary digits of the weights, or 0 if they are all 1.


class Lattice(NamedTuple):
    state: Records
    classes: Records
    members: Records
    words: Ints
    word_numbers: Ints
    path: Ints  # The current family.
    closed: Records
    closed_items: Ints
    chains: Ints  # By hash: the last closed set with it.
    by_item: Ints  # Work space.
    taken: Ints  # By word number: d(PX) while PX is joined, else zero.
    digits: Ints  # By word number and digit: the bits of the weights.
    min_count: int
    max_length: int
    only_closed: bool


@kernel
def explore(layout: Layout, lattice: Lattice, out: Families, budget: int) -> None:
    """Visit sets until the budget or the room is spent. Each visit opens a class."""
    state = lattice.state[0]
    while budget > 0 and state.depth >= 0 and not is_full(out):
        here, below = lattice.classes[state.depth], lattice.classes[state.depth + 1]
        if here.next == here.end:
            state.depth -= 1
            continue
        member = lattice.members[here.next]
        if not member.count:
            here.next += 1
            continue
        if state.depth == 0:
            state.first_item = member.item
        below.next, below.end, below.words_end = here.end, here.end, here.words_end
        lattice.path[here.n_path] = 2 * layout.codes[member.item]
        below.n_path = here.n_path + 1
        state.subsumed = lattice.only_closed and _is_subsumed(layout, lattice)
        if not state.subsumed and state.depth + 1 < lattice.max_length:
            work = _join(layout, lattice) if state.depth else _join_first(layout, lattice)
            if not work:
                return
            budget -= work
        if not state.subsumed:
            add_family(out, lattice.path[: below.n_path], member.count)
            if lattice.only_closed:
                _store_closed(lattice, below.key, member.count, lattice.path[: below.n_path])
        budget -= 16 + 32 * lattice.only_closed * (member.end - member.start)
        here.next += 1
        state.depth += 1
        state.n_nodes += 1


@inline
def _has_room(lattice: Lattice, n_words: int) -> bool:
    state = lattice.state[0]
    here = lattice.classes[state.depth]
    state.members_needed, state.words_needed = (
        2 * here.end - here.next,
        here.words_end + n_words + 1,
    )
    state.closed_needed = state.n_closed + 2
    state.closed_items_needed = lattice.closed[state.n_closed].start + len(lattice.path)
    return bool(
        state.members_needed <= len(lattice.members)
        and state.words_needed <= len(lattice.words)
        and state.closed_needed <= len(lattice.closed)
        and state.closed_items_needed <= len(lattice.closed_items)
    )


@inline
def _join(layout: Layout, lattice: Lattice) -> int:
    """Join the next member with the later ones. Gives the work done, or 0 for lack of room."""
    state, words, numbers = lattice.state[0], lattice.words, lattice.word_numbers
    here, below = lattice.classes[state.depth], lattice.classes[state.depth + 1]
    n_words = here.words_end - lattice.classes[state.depth - 1].words_end
    if not _has_room(lattice, n_words):
        return 0
    member = lattice.members[here.next]
    for place in range(member.start, member.end):
        lattice.taken[numbers[place]] = words[place]
    for later in range(here.next + 1, here.end):
        other = lattice.members[later]
        if other.count:
            end, lost = below.words_end, 0
            for place in range(other.start, other.end):
                number = numbers[place]
                word = words[place] & ~lattice.taken[number]
                words[end], numbers[end] = word, number
                end += word != 0
                lost += popcount(word)
            if layout.n_digits:
                lost = _weigh(lattice, layout.n_digits, below.words_end, end)
            state.n_candidates += 1
            _place(layout, lattice, later, member.count - lost, end)
    for place in range(member.start, member.end):
        lattice.taken[numbers[place]] = 0
    return int(n_words + here.end - here.next)


@inline
def _weigh(lattice: Lattice, n_digits: int, start: int, end: int) -> int:
    total = 0
    for place in range(start, end):
        digits = lattice.digits[lattice.word_numbers[place] * n_digits :]
        for digit in range(n_digits):
            total += popcount(lattice.words[place] & digits[digit]) << digit
    return total


@inline
def _place(layout: Layout, lattice: Lattice, later: int, count: int, end: int) -> bool:
    """Deal with a joined set whose diffset ends at `end`. True if it becomes a member."""
    depth, members = lattice.state[0].depth, lattice.members
    below, other = lattice.classes[depth + 1], members[later]
    if count < lattice.min_count:
        return False
    if lattice.only_closed and count == other.count:
        other.count = 0
    if count == members[lattice.classes[depth].next].count:
        lattice.path[below.n_path] = 2 * layout.codes[other.item] + (not lattice.only_closed)
        below.n_path += 1
        return False
    place = below.end
    while place > below.next and members[place - 1].count > count:
        members[place] = members[place - 1]
        place -= 1
    new = members[place]
    new.item, new.count, new.start, new.end = other.item, count, below.words_end, end
    below.end, below.words_end = below.end + 1, end
    return True


@inline
def _join_first(layout: Layout, lattice: Lattice) -> int:
    """The class of a single item. Its pairs are counted in its rows, so that only the frequent
    ones, which in sparse data are few, get a diffset."""
    state, below, by_item = lattice.state[0], lattice.classes[1], lattice.by_item
    item, n_items = state.first_item, len(layout.codes)
    rows = layout.item_rows[layout.item_offsets[item] : layout.item_offsets[item + 1]]
    n_words, n_frequent, work = (len(rows) + WORD - 1) // WORD, 0, n_items
    by_item[item:] = 0
    for position, row in enumerate(rows):
        _fetch_ahead(layout, rows[position:])
        place, weight = layout.row_offsets[row + 1] - 1, layout.weights[row]
        while layout.row_items[place] != item:
            by_item[layout.row_items[place]] += weight
            place -= 1
        work += 2 * (layout.row_offsets[row + 1] - place)
    for count in by_item[item + 1 :]:
        n_frequent += count >= lattice.min_count
    if not _has_room(lattice, (n_frequent + 1) * n_words):
        return 0
    for other in range(item + 1, n_items):
        # The bits of items that get no diffset go to spare words behind the others.
        count, start = by_item[other] * (lattice.members[other].count > 0), below.words_end
        state.n_candidates += count > 0
        placed = _place(layout, lattice, other, count, start + n_words)
        by_item[other] = start if placed else n_frequent * n_words
    if below.end > below.next:
        _fill_diffsets(layout, lattice, rows, n_words)
    return int(work)


@inline
def _fetch_ahead(layout: Layout, rows: Ints) -> None:
    """An item's rows lie far apart, so the later ones are loaded while this one is read."""
    if len(rows) > 2 * _AHEAD:
        prefetch(layout.row_offsets, rows[2 * _AHEAD] + 1)
        prefetch(layout.weights, rows[2 * _AHEAD])
        prefetch(layout.row_items, layout.row_offsets[rows[_AHEAD] + 1] - 1)


@inline
def _fill_diffsets(layout: Layout, lattice: Lattice, rows: Ints, n_words: int) -> None:
    below, words, item = lattice.classes[1], lattice.words, lattice.state[0].first_item
    words[: below.words_end] = 0
    lattice.digits[: n_words * layout.n_digits] = 0
    for position, row in enumerate(rows):
        _fetch_ahead(layout, rows[position:])
        number, bit, place = position >> 6, 1 << (position & 63), layout.row_offsets[row + 1] - 1
        while layout.row_items[place] != item:
            words[lattice.by_item[layout.row_items[place]] + number] |= bit
            place -= 1
        for digit in range(layout.n_digits):
            if layout.weights[row] >> digit & 1:
                lattice.digits[number * layout.n_digits + digit] |= bit
    for member in lattice.members[below.next : below.end]:
        words[member.end - 1] |= ~shift_right(-1, -len(rows) & 63)
        end = member.start
        for number in range(n_words):
            words[end], lattice.word_numbers[end] = ~words[member.start + number], number
            end += words[end] != 0
        member.end = end


@inline
def _is_subsumed(layout: Layout, lattice: Lattice) -> bool:
    state = lattice.state[0]
    here, below = lattice.classes[state.depth], lattice.classes[state.depth + 1]
    member, first = lattice.members[here.next], state.first_item
    rows = layout.item_rows[layout.item_offsets[first] : layout.item_offsets[first + 1]]
    key = here.key
    for row in rows[: 0 if state.depth else len(rows)]:
        key += _scrambled(row)
    for place in range(member.start, member.end):
        word, first_row = lattice.words[place], lattice.word_numbers[place] * WORD
        while word:
            key -= _scrambled(rows[first_row + lowest_bit(word)])
            word &= word - 1
    below.key = key
    for number in range(state.n_chained, state.n_closed):
        chain = shift_right(lattice.closed[number].key, 8) % len(lattice.chains)
        lattice.closed[number].chain, lattice.chains[chain] = lattice.chains[chain], number
    state.n_chained = state.n_closed
    number = lattice.chains[shift_right(key, 8) % len(lattice.chains)]
    while number != NO_SET:
        stored = lattice.closed[number]
        if stored.key == key and stored.count == member.count:
            n_shared = 0
            for item in lattice.closed_items[stored.start : stored.end]:
                for own in lattice.path[: below.n_path]:
                    n_shared += 2 * item == own
            if n_shared == below.n_path:
                return True
        number = stored.chain
    return False


@inline
def _scrambled(row: int) -> int:
    mixed = (row + 1) * _SCRAMBLE
    return int((mixed ^ shift_right(mixed, 29)) * _SCRAMBLE)


@inline
def _store_closed(lattice: Lattice, key: int, count: int, path: Ints) -> None:
    state = lattice.state[0]
    stored = lattice.closed[state.n_closed]
    stored.key, stored.count, stored.end = key, count, stored.start + len(path)
    for place, member in enumerate(path):
        lattice.closed_items[stored.start + place] = member >> 1
    state.n_closed += 1
    lattice.closed[state.n_closed].start = stored.end
