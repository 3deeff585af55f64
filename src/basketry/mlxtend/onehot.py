"""mlxtend's input: a frame with a row for each basket and a column of flags for each item."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from basketry.mlxtend.errors import BadValueError


class Flags(NamedTuple):
    """Sparse matrices in the shape of the frame."""

    present: Any
    unknown: Any
    """The cells that are NaN; None if there are none."""


def read_flags(frame: Any, null_values: bool) -> Flags:
    if not isinstance(frame, pd.DataFrame):
        raise BadValueError(
            f"Expected a pandas frame with a column for each item, got {type(frame).__name__}. "
            "Make one with TransactionEncoder, or pass your data to basketry.itemsets as it is."
        )
    cells = _nonzero_cells(frame)
    if cells.dtype == np.bool_:
        return Flags(cells, None)
    missing = np.isnan(cells.data)
    if len(wrong := cells.data[~missing & (cells.data != 1)]):
        raise _not_a_flag(f"{wrong[0]:g}")
    if not missing.any():
        return Flags(cells, None)
    if not null_values:
        raise BadValueError(
            "The frame has NaN. Use df.fillna(False) if that means absent, or null_values=True "
            "(fpgrowth and fpmax) if it means unknown."
        )
    return Flags(*(_where(cells, flags) for flags in (~missing, missing)))


def _nonzero_cells(frame: Any) -> Any:
    dtypes = set(frame.dtypes)
    if frame.size and all(getattr(dtype, "fill_value", 1) == 0 for dtype in dtypes):
        cells = frame.sparse.to_coo().tocsr()
        cells.eliminate_zeros()
        return cells
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        values = frame.to_numpy(np.result_type(np.bool_, *dtypes))
    else:
        try:
            values = frame.to_numpy(np.float64, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise _not_a_flag(f"something else ({error})") from error
    # The cells are scanned in the order in which they lie in memory.
    by_column = values.flags.f_contiguous
    lines = np.ascontiguousarray(values.T if by_column else values)
    places = np.flatnonzero(lines if lines.dtype == np.bool_ else lines != 0)
    starts = np.arange(len(lines) + 1) * lines.shape[1]
    offsets = np.searchsorted(places, starts)
    found = np.ones(len(places), np.bool_) if lines.dtype == np.bool_ else lines.ravel()[places]
    places -= np.repeat(starts[:-1], np.diff(offsets))
    kind = sparse.csc_array if by_column else sparse.csr_array
    return kind((found, places, offsets), shape=values.shape).tocsr()


def _where(cells: Any, flags: Any) -> Any:
    kept = sparse.csr_array((flags, cells.indices, cells.indptr), shape=cells.shape, copy=True)
    kept.eliminate_zeros()
    return kept


def _not_a_flag(found: str) -> BadValueError:
    return BadValueError(
        f"The frame's cells must be True, False, 0 or 1, got {found}. For quantities, use df > 0."
    )
