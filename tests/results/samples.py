"""Results made from Python lists, with no miner involved."""

import random

import numpy as np
import polars as pl

from basketry import Itemsets, Rules
from basketry.engine.columns import Ragged, code_type
from basketry.results.patterns import Patterns

AWKWARD = [
    "007",
    "=1+1",
    'say "hi"',
    "a,b",
    "back\\slash}",
    "two\nlines\tand a tab",
    "crème brûlée, more than twelve bytes",
    "茶",
    "",
    "\x1b[31m[bold]<b>&",
]


class Nested(Patterns):
    standard_columns = ("sequence", "count", "support")


def ragged(lists, dtype=np.uint8):
    flat = [value for row in lists for value in row]
    nested = flat and isinstance(flat[0], list)
    values = ragged(flat, dtype) if nested else np.array(flat, dtype)
    return Ragged.from_lengths(np.array([len(row) for row in lists], np.int64), values)


def itemsets(rows, counts, labels, total=100, **fields):
    chunk = {"items": ragged(rows, code_type(len(labels))), "count": np.array(counts, np.int64)}
    return Itemsets(chunk, pl.Series(labels), total, **fields)


def random_itemsets(labels, n_rows, seed=0):
    """A result, and the rows that it must give."""
    rng = random.Random(seed)
    rows = [
        sorted(rng.sample(range(len(labels)), rng.randint(1, min(6, len(labels)))))
        for _ in range(n_rows)
    ]
    counts = [rng.randint(1, 97) for _ in rows]
    expected = [
        ([labels[code] for code in row], count, count / 97)
        for row, count in zip(rows, counts, strict=True)
    ]
    return itemsets(rows, counts, labels, 97), expected


def rules(counts=((2, 4, 5), (3, 3, 9), (2, 2, 2)), total=10, **fields):
    """Three rules, each with the counts of both sides together, of lhs and of rhs."""
    both, lhs, rhs = np.array(counts, np.int64).T.copy()
    chunk = {
        "lhs": ragged([[1], [0, 2], [0]]),
        "rhs": ragged([[2], [1], [1, 2]]),
        "count": both,
        "lhs_count": lhs,
        "rhs_count": rhs,
    }
    return Rules(chunk, pl.Series(["bread", "jam", "tea"]), total, **fields)


def sequences():
    chunk = {"sequence": ragged([[[0, 1], [2]], [[0]]]), "count": np.array([1, 2])}
    return Nested(chunk, pl.Series(["a", "b", "c"]), 4)


TRICKY = [
    "<script>window.broken=1</script>",
    "</script><!--",
    "<img src=x onerror=window.broken=1>",
    "<r><t>x</t></r>",
    "=1+1",
    "a;=2+2;",
    '"quoted", it\'s',
    "&amp; %{x} $a$",
    "緑茶 чай شاي",
]


def tricky_baskets():
    """Baskets of labels that a page, a spreadsheet or XML could take for something else."""
    rng = random.Random(0)
    return [rng.sample(TRICKY, rng.randint(2, 6)) for _ in range(60)]
