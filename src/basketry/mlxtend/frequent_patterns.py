"""The functions of `mlxtend.frequent_patterns`, with its signatures and columns.

All four miners run basketry's default search. `verbose`, `low_memory` and `n_jobs` are accepted
and have no effect.
"""

from collections.abc import Sequence
from typing import Any

from basketry.mlxtend.errors import BadValueError, MissingArgumentError
from basketry.mlxtend.miners import mine
from basketry.mlxtend.rule_frames import METRICS, rule_frame

_ALL_METRICS = list(METRICS)


def apriori(
    df: Any,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
    low_memory: bool = False,
    n_jobs: int = 1,
) -> Any:
    """The frequent itemsets of a one-hot frame, by length and then in the order of its columns.

    >>> import pandas as pd
    >>> baskets = pd.DataFrame({"jam": [True, False], "tea": [True, True]})
    >>> apriori(baskets, 0.6, use_colnames=True).values.tolist()
    [[1.0, frozenset({'tea'})]]
    """
    return mine(df, min_support, use_colnames, max_len, by_level=True)


def fpgrowth(
    df: Any,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> Any:
    """The frequent itemsets of a one-hot frame. With `null_values`, NaN means unknown."""
    return mine(df, min_support, use_colnames, max_len, null_values=null_values)


def fpmax(
    df: Any,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> Any:
    """The frequent itemsets that have no frequent superset, and at most `max_len` items."""
    return mine(df, min_support, use_colnames, max_len, kind="maximal", null_values=null_values)


def hmine(
    df: Any,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> Any:
    """The frequent itemsets of a one-hot frame."""
    return mine(df, min_support, use_colnames, max_len)


def association_rules(
    df: Any,
    num_itemsets: int | None = 1,
    df_orig: Any = None,
    null_values: bool = False,
    metric: str = "confidence",
    min_threshold: float = 0.8,
    support_only: bool = False,
    return_metrics: Sequence[str] = _ALL_METRICS,
) -> Any:
    """The rules of a frame of itemsets whose `metric` is at least `min_threshold`.

    Args:
        df: The columns `support` and `itemsets`.
        num_itemsets: The number of baskets. Only `null_values` needs it.
        df_orig: The one-hot frame. Only `null_values` needs it.
        null_values: Whether NaN in `df_orig` means unknown.
        metric: One of the columns of the result.
        min_threshold: The least value of `metric`.
        support_only: Judge by support and leave the other columns NaN, so that `df` need not
            hold the subsets of its itemsets.
        return_metrics: The columns that follow `antecedents` and `consequents`.
    """
    if null_values and (df_orig is None or num_itemsets == 1):
        raise MissingArgumentError(
            "null_values=True needs df_orig, the one-hot frame, and num_itemsets=len(df_orig)."
        )
    metric = "support" if support_only else metric
    for name in [metric, *return_metrics]:
        if name not in METRICS:
            raise BadValueError(f"A metric must be one of {', '.join(METRICS)}, got {name!r}.")
    baskets = df_orig if null_values and not support_only else None
    return rule_frame(
        df, num_itemsets, baskets, metric, min_threshold, return_metrics, support_only
    )
