"""Hands Arrow arrays to Polars."""

from types import SimpleNamespace
from typing import Any

import polars as pl


def as_series(name: str, array: Any) -> pl.Series:
    """An Arrow array as a Series. Given a PyArrow object, Polars takes a far slower way."""
    return pl.Series(SimpleNamespace(__arrow_c_array__=array.__arrow_c_array__)).alias(name)
