"""Reports the sets found at a node: writes them out, or tallies them.

Each entry of the path has a tag: 0 for an item that is in every set here, and one bit for an
item that is in some. The low MAX_BLOCK bits are for a block's candidates, and the bits above for
optional items, that is perfect extensions, whose every subset goes with every found set at the
same count. The path is sorted once; a set is then one vector compress of it.
"""

from basketry.engine.bits import popcount
from basketry.engine.compiling import inline
from basketry.engine.itemsets.state import MAX_BLOCK, Goal, Node, Output, Scratch
from basketry.engine.lanes import NARROW_LANES, PADDING, compress, load, store
from basketry.engine.sorting import sort_keys
from basketry.engine.spans import Ints

TAG_BITS = 32
_NEVER_SELECTED = -1


@inline
def path_entry(item: int, tag: int) -> int:
    return item << TAG_BITS | tag


@inline
def optional_tag(goal: Goal, n_optional: int) -> int:
    """The tag of the next optional item. A tally needs no tags, and may have too many for them."""
    return 0 if goal.tally_rows else 1 << (MAX_BLOCK + n_optional)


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
    free_codes = len(output.codes) - output.offsets[node.n_patterns]
    return bool(node.n_patterns + n_sets <= len(output.counts) and node.codes_needed <= free_codes)


@inline
def write_sets(goal: Goal, path: Ints, node: Node, scratch: Scratch, output: Output) -> None:
    width, items, tags = len(path), scratch.sorted_items, scratch.sorted_tags
    scratch.keys[:width] = path
    for place, entry in enumerate(sort_keys(scratch.keys, scratch.spare_keys, width)):
        items[place], tags[place] = entry >> TAG_BITS, entry
    store(tags, width, load(tags, width) | _NEVER_SELECTED)

    required, n_choices = node.length - node.n_optional, 1 << node.n_optional
    n_patterns = node.n_patterns
    end = output.offsets[n_patterns]
    for place in range(node.n_found):
        subset, count = scratch.found[place], scratch.found_counts[place]
        for choice in range(n_choices):
            selected = subset | choice << MAX_BLOCK
            if not goal.min_length <= required + popcount(selected) <= goal.max_length:
                continue
            for first in range(0, width, NARROW_LANES):
                members = (load(tags, first) & ~selected) == 0
                store(output.codes, end, compress(load(items, first), members))
                end += popcount(members)
            output.counts[n_patterns] = count
            n_patterns += 1
            output.offsets[n_patterns] = end
    node.effort += 8 * (n_patterns - node.n_patterns) + width * width // 8
    node.n_patterns = n_patterns
