"""Baskets from the rows of a sparse or dense matrix. Items are column numbers."""

from typing import Any

import numpy as np
import polars as pl

from basketry.data.options import Layout
from basketry.data.planning import MIN_ZERO_SHARE
from basketry.data.tables import SAMPLE_ROWS
from basketry.engine.columns import Ragged, concat_columns
from basketry.errors import BasketryError

_BLOCK_CELLS = 2**20  # A dense matrix is compared with zero in blocks, so that it is never copied.


def read_matrix(source: Any, layout: Layout | None) -> tuple[Ragged, pl.Series] | None:
    """The columns above zero in each row, and their labels; None if `source` is no such matrix."""
    if _is_sparse_frame(source):
        return _sparse_rows(source.sparse.to_coo()), pl.Series(list(map(str, source.columns)))
    if hasattr(source, "tocsr"):
        return _sparse_rows(source), pl.Series(np.arange(source.shape[1]))
    if layout is None and _is_flags_in_lists(source):
        raise BasketryError(
            "These lists look like the rows of a one-hot matrix. If they are, pass "
            "numpy.array(source). If 0 and 1 are the items, pass layout='baskets'."
        )
    numeric = isinstance(source, np.ndarray) and source.dtype.kind in "biuf" and source.ndim == 2
    if not numeric or layout == "baskets":
        return None
    matrix = np.asarray(source.filled(0) if hasattr(source, "filled") else source)  # If masked.
    step = max(1, _BLOCK_CELLS // max(1, matrix.shape[1]))
    blocks = (matrix[start : start + step] for start in range(0, max(1, len(matrix)), step))
    baskets = concat_columns(list(map(_dense_rows, blocks)))
    crowded = len(baskets.values) > (1 - MIN_ZERO_SHARE) * matrix.size
    if layout is None and crowded and np.nanmax(matrix) > 1:
        raise BasketryError(
            "The matrix has few zeros, so its cells could be item numbers or quantities. Pass "
            "layout='baskets' if each row lists items, or layout='onehot' if each column is one."
        )
    return baskets, pl.Series(np.arange(matrix.shape[1]))


def _is_flags_in_lists(source: Any) -> bool:
    """Rows of one length that repeat the items 0 and 1, and hold no others."""
    if not isinstance(source, list) or len(source) < 3:
        return False
    rows = source[:SAMPLE_ROWS]
    return all(
        isinstance(row, list)
        and len(row) == len(rows[0]) > 2
        and all(type(cell) in (int, float) and cell in (0, 1) for cell in row)
        for row in rows
    ) and any(0 in row and 1 in row for row in rows)


def _is_sparse_frame(source: Any) -> bool:
    if not (hasattr(source, "iloc") and source.ndim == 2 and source.shape[1]):
        return False
    return all(getattr(dtype, "fill_value", 1) == 0 for dtype in source.dtypes)


def _dense_rows(block: np.ndarray[Any, Any]) -> Ragged:
    present = block > 0
    columns = np.flatnonzero(present) % max(1, block.shape[1])
    return Ragged.from_lengths(np.count_nonzero(present, axis=1), columns.astype(np.int32))


def _sparse_rows(matrix: Any) -> Ragged:
    if matrix.ndim != 2:
        raise BasketryError("A sparse matrix must have a row per basket and a column per item.")
    rows = matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    stored = Ragged(rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False))
    return stored.keep_values(rows.data > 0)
