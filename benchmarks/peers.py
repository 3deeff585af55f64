"""Other libraries' miners, each called in its fastest way from Python lists of integers.

A miner takes the lists and a workload, and returns its labelled result or the number of patterns.
"""

from collections.abc import Callable, Sized
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from benchmarks.datasets import Workload

Miner = Callable[[Any, Workload], Sized | int]

_PYFIM_TARGETS = {"all": "s", "closed": "c", "maximal": "m", "count": "s"}
_MEASURES = ["support", "confidence", "lift"]


class Peer(NamedTuple):
    library: str
    algorithm: str
    mine: Miner

    prepare: Callable[[Any], Any] | None = None
    """Reshapes the lists into the lists that this miner takes. It is not timed."""


def pyfim(algorithm: str, baskets: list[list[int]], workload: Workload) -> Sized | int:
    import fim

    mine = partial(getattr(fim, algorithm), baskets, supp=-workload.min_count)
    if workload.task == "rules_one_rhs":
        # Mode "o" applies the support threshold to both sides together.
        return mine(target="r", conf=100 * workload.min_confidence, zmin=2, mode="o", report="acl")
    if workload.task == "count":
        return int(sum(dict(mine(target="s", report="#")).values()))
    return mine(target=_PYFIM_TARGETS[workload.task], report="a")


def rusket(algorithm: str, baskets: list[list[int]], workload: Workload) -> Sized:
    import rusket

    # Its own reader of lists is a Python loop, several times slower than this.
    matrix = _sparse_matrix(baskets)
    labels = list(range(matrix.shape[1]))
    found = getattr(rusket, algorithm)(matrix, _support(baskets, workload), column_names=labels)
    return _finish(found, rusket.association_rules, baskets, workload)


def mlxtend(algorithm: str, baskets: list[list[int]], workload: Workload) -> Sized:
    import pandas as pd
    from mlxtend import frequent_patterns

    matrix = _sparse_matrix(baskets)
    labels = np.flatnonzero(matrix.sum(axis=0) >= workload.min_count)
    onehot = pd.DataFrame(matrix[:, labels].toarray(), columns=labels)
    mine = getattr(frequent_patterns, algorithm)
    if algorithm == "apriori":
        # Its low-memory mode is several times faster on sparse data, and slower on dense data.
        mine = partial(mine, low_memory=bool(matrix.nnz < 0.1 * onehot.size))
    found = mine(onehot, _support(baskets, workload), use_colnames=True)
    return _finish(found, frequent_patterns.association_rules, baskets, workload)


def rusket_prefixspan(sequences: list[list[int]], workload: Workload) -> Sized:
    import rusket

    return rusket.PrefixSpan(sequences, workload.min_count).mine()


def effspm(algorithm: str, data: tuple[list[list[int]], Any], workload: Workload) -> int:
    import effspm

    sequences, item_counts = data
    found = getattr(effspm, algorithm)(sequences, _support(sequences, workload))
    # It lists no pattern of one item.
    return len(found["patterns"]) + int((item_counts >= workload.min_count).sum())


def _flat(sequences: list[list[list[int]]]) -> list[list[int]]:
    """Every event of the workloads holds one item, which is all that rusket can mine."""
    return [[item for (item,) in events] for events in sequences]


def _flat_and_counted(sequences: list[list[list[int]]]) -> tuple[list[list[int]], Any]:
    flat = _flat(sequences)
    return flat, np.bincount(list(chain.from_iterable(map(set, flat))))


def _sparse_matrix(baskets: list[list[int]]) -> Any:
    from scipy.sparse import csr_array

    offsets = np.cumsum([0, *map(len, baskets)], dtype=np.int32)
    items = np.fromiter(chain.from_iterable(baskets), np.int32, offsets[-1])
    return csr_array((np.ones(len(items), bool), items, offsets))


def _support(baskets: Sized, workload: Workload) -> float:
    """Half a basket under the threshold, since these libraries lose patterns that sit on it."""
    return (workload.min_count - 0.5) / len(baskets)


def _finish(itemsets: Any, make_rules: Any, baskets: Sized, workload: Workload) -> Sized:
    if not workload.task.startswith("rules"):
        return itemsets
    # They divide rounded supports, so a confidence on the threshold can fall just short.
    least = workload.min_confidence - 1e-12
    rules = make_rules(itemsets, len(baskets), min_threshold=least, return_metrics=_MEASURES)
    return rules if workload.task == "rules" else rules[rules["consequents"].map(len) == 1]


def _variants(library: Callable[..., Sized | int], *algorithms: str) -> list[Peer]:
    return [Peer(library.__name__, name, partial(library, name)) for name in algorithms]


_PYFIM = _variants(pyfim, "fpgrowth", "eclat")
_RUSKET = _variants(rusket, "eclat", "fpgrowth")
_EFFSPM = ("BTMiner", "HTMiner", "PrefixProjection")
_MLXTEND = _variants(mlxtend, "fpgrowth")

# The likeliest winner stands first, since the best time so far caps the others.
PEERS: dict[str, list[Peer]] = {
    "all": _PYFIM + _RUSKET + _MLXTEND,
    # rusket's closed miner returns wrong sets, and mlxtend has none.
    "closed": _PYFIM,
    "maximal": _PYFIM + _variants(mlxtend, "fpmax"),
    # mlxtend would have to list the sets, and lists none of these in reasonable time.
    "count": _PYFIM + _RUSKET,
    # pyfim makes rules with one item on the right only.
    "rules": _RUSKET + _MLXTEND,
    "rules_one_rhs": _PYFIM + _RUSKET + _MLXTEND,
    "sequences": [
        Peer("rusket", "PrefixSpan", rusket_prefixspan, _flat),
        *(Peer("effspm", name, partial(effspm, name), _flat_and_counted) for name in _EFFSPM),
    ],
}
