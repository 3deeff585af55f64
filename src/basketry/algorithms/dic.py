"""Dynamic itemset counting (Brin, Motwani, Ullman and Tsur, 1997).

The scan stops after every `interval` rows. A set starts being counted at the first stop where the
running counts of all its subsets have reached the threshold, and is done when the scan has wrapped
around to that stop. So sets of many lengths are counted in one scan.

A set that is barely frequent reaches the threshold only at the end of its round, and a chain of
such sets would save no scan. With `look_ahead`, a set that is on course halfway is joined too.
"""

from itertools import count

import numpy as np

from basketry.algorithms.counter import Counter
from basketry.algorithms.job import Job, Mining
from basketry.algorithms.joining import FRESH, PROMISING, UNPROMISING, admit, join
from basketry.algorithms.output import trie_chunks
from basketry.algorithms.trie import Trie
from basketry.engine.spans import Ints

# Each stop goes through the whole trie, and more stops than this save few further rows.
_STOPS = 6
# Wrong guesses multiply in sorted data, so there are at most this many, or one for each sure set.
_MOST_GUESSES = 20_000


def dic(job: Job) -> Mining:
    source = job.source
    stretches = _stretches(job)
    n_stops = len(stretches)
    trie = Trie.of_items(job.items(), source.n_items)
    job.effort.nodes += len(trie) - 1
    job.effort.candidates += len(trie) - 1
    # For each node: the stop at which it has seen every row, and whether it has been joined.
    done_at, joined = np.full(len(trie), n_stops), np.zeros(len(trie), np.bool_)
    counter = Counter(trie, trie.nodes.lengths > 0)
    for stop in count(1):
        stretch = stretches[(stop - 1) % n_stops]
        job.effort.scans += (stop - 1) % n_stops == 0
        for rows in source.read(np.arange(stretch.start, stretch.stop, stretch.step)).batches():
            yield from counter.count(rows)
        promising = _promising(job, trie.nodes.counts, joined, done_at - stop, n_stops)
        n_before = len(trie)
        if (promising & ~joined).any():
            standing = np.where(promising, np.where(joined, PROMISING, FRESH), UNPROMISING)
            if candidates := (yield from join(job, trie, standing)):
                admit(job, trie, candidates)
        n_new = len(trie) - n_before
        job.effort.candidates += n_new
        done_at = np.append(done_at, np.full(n_new, stop + n_stops))
        joined = np.append(promising, np.zeros(n_new, np.bool_))
        if job.recorder:
            chunk = trie.chunk(np.arange(1, len(trie)))
            job.recorder.stop(stop, stretch, chunk, job.min_count, done_at[1:] - stop)
        if n_new or stop in done_at:
            kept = trie.keep(_with_live_prefixes(trie, joined | (done_at > stop)))
            done_at, joined = done_at[kept], joined[kept]
            if done_at.max() <= stop:
                break
            counter = Counter(trie, done_at > stop)
        job.effort.progress = max(job.effort.progress, 0.9 * stop / done_at.max())
    yield from trie_chunks(job, trie, np.arange(1, len(trie)))


def _stretches(job: Job) -> list[range]:
    """The rows between each two stops."""
    rows, interval = range(job.source.n_rows), job.tuning.interval
    if interval is None:
        # In sorted rows a running count says little about the final one, so they are dealt out.
        return [rows[first::_STOPS] for first in range(_STOPS)]
    return [rows[first : first + interval] for first in range(0, max(len(rows), 1), interval)]


def _promising(job: Job, counts: Ints, joined: Ints, stops_to_go: Ints, n_stops: int) -> Ints:
    frequent = counts >= job.min_count
    promising: Ints = frequent | (joined & (stops_to_go > 0))
    if job.tuning.look_ahead:
        seen = np.minimum(1 - stops_to_go / n_stops, 1)
        hopeful = promising | ((seen >= 0.5) & (seen < 1) & (counts >= seen * job.min_count))
        if (hopeful & ~frequent).sum() <= max(_MOST_GUESSES, int(frequent.sum())):
            return np.asarray(hopeful)
    return promising


def _with_live_prefixes(trie: Trie, alive: Ints) -> Ints:
    """Without the sets that extend a wrong guess."""
    alive[0] = True
    while (orphans := alive & ~alive[trie.nodes.parents]).any():
        alive &= ~orphans
    return alive
