"""Lists where the rows hold one given pattern.

The ends of each prefix are found as in following.py. There, an end is reached from the last end of
the level before that it may follow, so a match is traced back by one search on each level.
"""

import numpy as np

from basketry.engine.columns import Ragged
from basketry.engine.compiling import kernel
from basketry.engine.sequences.database import Database
from basketry.engine.sequences.following import Index, Prefixes, match_ends
from basketry.engine.sequences.scanning import LOW_HALF
from basketry.engine.spans import Ints


def first_matches(database: Database, pattern: Ragged) -> Ints:
    """For each row with the only pattern in the list, the events of a match that ends soonest."""
    index = Index.of(database)
    prefixes = Prefixes.of(pattern, index)
    _match(database, index, prefixes)
    *earlier, last, _ = np.split(
        prefixes.ends & LOW_HALF, prefixes.levels[1:][: pattern.lengths[0]]
    )
    events = [last[np.unique(database.row_of[last], return_index=True)[1]]]
    for ends in reversed(earlier):
        events.insert(0, ends[np.searchsorted(database.opens[ends], events[0], "right") - 1])
    return np.column_stack(events)


@kernel
def _match(database: Database, index: Index, prefixes: Prefixes) -> None:
    match_ends(database, index, prefixes, 0)
