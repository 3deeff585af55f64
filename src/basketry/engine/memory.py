"""Arrays that are quick to fill. Writing new memory is most of the cost of a large result."""

from typing import Any

import numpy as np

from basketry.engine.spans import Ints

_CACHE_LINE = 64
_HUGE_PAGE = 2 << 20
# Filling so many bytes of small pages takes longer than clearing a huge one.
_WORTH_A_HUGE_PAGE = 128 << 10


def aligned(size: int, dtype: Any, used: int | None = None) -> Ints:
    """An empty array that starts on a cache line, so that no vector straddles two.

    NumPy asks for huge pages for a large array, but gets small ones at both ends. So an array that
    is large, and of which enough will be `used`, lies on whole huge pages.
    """
    width = np.dtype(dtype).itemsize
    is_large = size * width >= _HUGE_PAGE and (used or size) * width >= _WORTH_A_HUGE_PAGE
    step = _HUGE_PAGE if is_large else _CACHE_LINE
    block = np.empty(size * width + 2 * step, np.uint8)
    array: Ints = block[-block.ctypes.data % step :][: size * width].view(dtype)
    return array


def shortened(array: Ints, size: int) -> Ints:
    """The start of an `aligned` array, which must not be used again. The rest is freed."""
    block = array.base
    assert isinstance(block, np.ndarray)
    start = array.ctypes.data - block.ctypes.data
    block.resize(start + size * array.itemsize, refcheck=False)
    return block[start:].view(array.dtype)
