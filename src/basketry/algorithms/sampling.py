"""Sampling with a negative border (Toivonen, 1996). The answer is exact whatever the sample.

A sample is mined at a lowered threshold. Its infrequent candidates are its negative border: the
minimal sets outside its result. One scan counts the result and the border in all rows. Any
frequent set that was missed has a frequent subset in the border, so if there is none, that scan
was enough. Otherwise the border is pushed outwards, with uncounted sets taken to be frequent, and
the new sets are counted in a further scan.
"""

import math

import numpy as np

from basketry.algorithms.apriori import mine_in_memory
from basketry.algorithms.counter import Counter
from basketry.algorithms.job import Job, Mining, Work
from basketry.algorithms.joining import FRESH, PROMISING, UNPROMISING, admit, join
from basketry.algorithms.output import trie_chunks
from basketry.algorithms.trie import Trie
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

# The threshold is lowered by this many standard deviations of a sample count, so that a set right
# on it is missed about once in 30,000 times.
_DEVIATIONS = 4.0
# The default sample is large enough that this lowers the threshold by no more than this share.
_MOST_LOWERING = 0.2
_LEAST_SHARE = 0.2
# Guesses double with each item that the sample missed. Past this many, a scan is cheaper.
_MOST_GUESSES = 20_000


def sampling(job: Job) -> Mining:
    drawn = _draw(job)
    sample = job.source.read(drawn)
    lowered = job.tuning.sample_min_count or _lowered_count(job, sample.total)
    trie = yield from mine_in_memory(job, sample, lowered, keep_border=True)
    if job.recorder:
        job.recorder.sample(drawn, lowered, trie.chunk(np.arange(1, len(trie))))
    # Joining has been done for these sets, on the guess that they are frequent.
    joined = trie.nodes.counts >= lowered
    trie.nodes.counts[:] = 0
    first_new = 1
    while True:
        counter = Counter(trie, np.arange(len(trie)) >= first_new)
        for rows in job.scan():
            yield from counter.count(rows)
        job.effort.candidates += len(trie) - first_new
        frequent = trie.nodes.counts >= job.min_count
        if job.recorder:
            chunk = trie.chunk(np.arange(first_new, len(trie)))
            job.recorder.counted(
                f"Scan {job.effort.scans}", chunk, job.min_count, border=~joined[first_new:]
            )
        joined = joined[trie.keep(frequent)]
        first_new = len(trie)
        joined = yield from _extend_border(job, trie, joined)
        if len(trie) == first_new:
            break
    yield from trie_chunks(job, trie, np.arange(1, len(trie)))


def _extend_border(job: Job, trie: Trie, joined: Ints) -> Work[Ints]:
    """Add what may be frequent beyond a trie of frequent sets. Gives the new flags for `joined`."""
    n_counted, standing = len(trie), np.where(joined, PROMISING, FRESH)
    while FRESH in standing[1:]:
        candidates = yield from join(job, trie, standing)
        admit(job, trie, candidates)
        guess = FRESH if len(trie) - n_counted <= _MOST_GUESSES else UNPROMISING
        standing = np.append(np.minimum(standing, PROMISING), np.full(len(candidates), guess))
    if job.recorder:
        job.recorder.joined("Extending the border")
    flags: Ints = standing != UNPROMISING
    return flags


def _draw(job: Job) -> Ints:
    """The ascending numbers of the sampled rows."""
    n_rows, wanted = job.source.n_rows, job.tuning.sample
    if isinstance(wanted, tuple):
        if max(wanted) >= n_rows:
            raise BasketryError(
                f"sample names row {max(wanted)}, but the rows are numbered 0 to {n_rows - 1}."
            )
        return np.unique(wanted)
    if wanted is None:
        spread = _DEVIATIONS**2 * max(1 - job.min_count / max(job.source.total, 1), 0)
        # A row of weight w is drawn whole, so it is worth only one of its w baskets.
        evidence = _MOST_LOWERING**2 * job.min_count * max(n_rows, 1) / max(job.source.total, 1)
        wanted = max(spread / (spread + evidence), _LEAST_SHARE)
        wanted = min(wanted, 1 / job.parts_to_fit)
    random = np.random.default_rng(job.tuning.seed)
    return np.sort(random.choice(n_rows, math.ceil(wanted * n_rows), replace=False, shuffle=False))


def _lowered_count(job: Job, sample_total: int) -> int:
    total = max(job.source.total, 1)
    share, support = sample_total / total, min(job.min_count / total, 1)
    expected, weight = job.min_count * share, total / max(job.source.n_rows, 1)
    deviation = math.sqrt(weight * expected * (1 - support) * (1 - share))
    # A threshold near zero would make every subset of every row a candidate.
    return max(math.ceil(max(expected - _DEVIATIONS * deviation, expected / 2)), 1)
