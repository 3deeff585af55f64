"""Reports the sets found at a node: writes them out, or tallies them.

Each item of the path has a tag: ALWAYS if it is in every set here, or else the number of the bit
that says whether a set holds it. A block's candidates come first. The bits above are for optional
items, that is perfect extensions, whose every subset goes with every found set at the same count.
The path is sorted once, as *entries* of an item above its tag. A set is then some lanes of that.
"""

from basketry.engine.bits import popcount
from basketry.engine.compiling import inline
from basketry.engine.itemsets.state import MAX_BLOCK, Goal, Node, Output, Scratch, Stack
from basketry.engine.lanes import NARROW_LANES, PADDING, Vector, blend, load, store
from basketry.engine.moving import pack, sorted_lanes
from basketry.engine.sorting import sort_keys
from basketry.engine.spans import Ints

ALWAYS = 0
FIRST_CANDIDATE = 1
_FIRST_OPTIONAL = FIRST_CANDIDATE + MAX_BLOCK

_TAG_BITS = 5
_TAG_MASK = (1 << _TAG_BITS) - 1
# This entry sorts last, and its tag is in no set.
_BEYOND = 2**31 - 1


@inline
def optional_tag(goal: Goal, n_optional: int) -> int:
    """The tag of the next optional item. A tally needs no tags, and may have too many for them."""
    return ALWAYS if goal.tally_rows else _FIRST_OPTIONAL + n_optional


@inline
def tally_sets(goal: Goal, node: Node, scratch: Scratch, tally: Ints) -> None:
    pitch, last = len(tally) // goal.tally_rows, goal.tally_rows - 1
    required = node.length - node.n_optional
    if required >= last:
        tally[last * pitch + node.n_optional] += node.n_found
        return
    for subset in scratch.found[: node.n_found]:
        tally[min(required + popcount(subset), last) * pitch + node.n_optional] += 1


@inline
def has_room(node: Node, width: int, output: Output) -> bool:
    """Whether the found sets fit, with up to `width` items each."""
    n_sets = node.n_found << node.n_optional
    node.patterns_needed, node.codes_needed = n_sets, n_sets * width + PADDING
    free_codes = _room_for_codes(output) - output.offsets[node.n_patterns]
    return bool(node.n_patterns + n_sets <= len(output.counts) and node.codes_needed <= free_codes)


@inline
def _room_for_codes(output: Output) -> int:
    return len(output.codes_8) + len(output.codes_16) + len(output.codes_32)


@inline
def write_sets(
    goal: Goal, stack: Stack, width: int, node: Node, scratch: Scratch, output: Output
) -> None:
    """Most paths fit one vector, and are sorted and written with no loop over their items."""
    entries = scratch.sorted_path
    if width <= NARROW_LANES:
        unsorted = load(stack.path, 0) << _TAG_BITS | load(stack.tags, 0)
        store(entries, 0, sorted_lanes(blend((1 << width) - 1, unsorted, _BEYOND)))
        _write_choices(goal, entries[:1], node, scratch, output)
    else:
        for place in range(width):
            scratch.keys[place] = stack.path[place] << _TAG_BITS | stack.tags[place]
        entries[:width] = sort_keys(scratch.keys, scratch.spare_keys, width)
        entries[width : width + NARROW_LANES] = _BEYOND
        _write_choices(goal, entries[:width], node, scratch, output)
        node.effort += width * width // 8


@inline
def _write_choices(goal: Goal, entries: Ints, node: Node, scratch: Scratch, output: Output) -> None:
    """`entries` reaches into the last vector of the sorted path."""
    n_optional, required = node.n_optional, node.length - node.n_optional
    n_patterns = node.n_patterns
    end = output.offsets[n_patterns]
    for number in range(node.n_found << n_optional):
        place, optional = number >> n_optional, number & (1 << n_optional) - 1
        tags = scratch.found[place] << FIRST_CANDIDATE | optional << _FIRST_OPTIONAL
        if not goal.min_length <= required + popcount(tags) <= goal.max_length:
            continue
        for first in range(0, len(entries), NARROW_LANES):
            some = load(entries, first)
            members = ((tags | 1 << ALWAYS) >> (some & _TAG_MASK) & 1) != 0
            end = _pack_codes(output, end, some >> _TAG_BITS, members)
        output.counts[n_patterns] = scratch.found_counts[place]
        n_patterns += 1
        output.offsets[n_patterns] = end
    node.effort += 8 * (n_patterns - node.n_patterns)
    node.n_patterns = n_patterns


@inline
def _pack_codes(output: Output, end: int, codes: Vector, members: int) -> int:
    if len(output.codes_8):
        end = pack(output.codes_8, end, codes, members)
    elif len(output.codes_16):
        end = pack(output.codes_16, end, codes, members)
    else:
        end = pack(output.codes_32, end, codes, members)
    return int(end)
