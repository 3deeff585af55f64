"""`RuleClassifier`: the decision list as a scikit-learn estimator."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl

from basketry.apply.classifying.decision_list import (
    MAX_BINS,
    MAX_RULES,
    MIN_SUPPORT,
    DecisionList,
    Records,
)
from basketry.data.frames import as_series, as_table, frame_table
from basketry.data.model import Transactions
from basketry.data.reading import transactions
from basketry.data.tables import Lines
from basketry.engine.spans import Floats, Ints
from basketry.errors import BasketryError
from basketry.results.decisions import Predictions
from basketry.results.patterns import Patterns
from basketry.results.replacing import FilePath

try:
    from scipy import sparse
    from sklearn import exceptions
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import multiclass, validation
except ImportError as error:
    raise BasketryError(
        "RuleClassifier needs scikit-learn. Run `pip install scikit-learn`."
    ) from error

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


class BadValueError(BasketryError, ValueError):
    """scikit-learn's tools expect a ValueError."""


class NotFittedError(BasketryError, exceptions.NotFittedError):  # type: ignore[misc]
    """scikit-learn's tools expect its own error."""


@contextmanager
def _errors_for_both() -> Iterator[None]:
    try:
        yield
    except (BasketryError, ValueError) as error:
        if type(error) is BasketryError or not isinstance(error, BasketryError):
            raise BadValueError(str(error)) from None
        raise


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classifies each row by the first rule that it meets, in a short list that people can read.

    `X` is a table (a frame or an array; text, numbers and gaps as they are), or a set of tokens for
    each row (sets, lists of text, Transactions or a sparse matrix).

    Args:
        min_support: The least share of a class's rows behind a rule for it, or a dict by class.
        max_length: The most conditions in a rule. By default 3, or fewer on very wide data.
        max_rules: The most rules, with the default at the end.
        max_bins: The most ranges that a numeric column is cut into.
        threads: How many threads to use; all CPUs unless given.
        memory_limit: Bytes, or a size such as "2GB".
        progress: Whether to show a bar during long work; by default, in a terminal or notebook.

    >>> mail = [{"win", "cash"}, {"win", "now"}, {"lunch", "now"}, {"agenda"}]
    >>> model = RuleClassifier().fit(mail, ["spam", "spam", "ham", "ham"])
    >>> model.predict([{"win", "big"}]).tolist()
    ['spam']
    """

    def __init__(
        self,
        *,
        min_support: float | Mapping[Any, float] = MIN_SUPPORT,
        max_length: int | None = None,
        max_rules: int = MAX_RULES,
        max_bins: int = MAX_BINS,
        threads: int | None = None,
        memory_limit: int | str | None = None,
        progress: bool | None = None,
    ) -> None:
        self.min_support = min_support
        self.max_length = max_length
        self.max_rules = max_rules
        self.max_bins = max_bins
        self.threads = threads
        self.memory_limit = memory_limit
        self.progress = progress

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the rules from rows and their classes."""
        for stale in ("n_features_in_", "feature_names_in_"):
            if hasattr(self, stale):
                delattr(self, stale)
        with _errors_for_both():
            rows = self._tokens(X, reset=True) if _holds_tokens(X) else self._records(X, None)
            n_rows = len(rows.lines) if isinstance(rows, Records) else len(rows.baskets)
            classes, codes = np.unique(_checked_classes(y, n_rows), return_inverse=True)
            self.model_ = DecisionList.learn(rows, codes, classes.tolist(), **self.get_params())
        self.classes_ = classes
        return self

    @property
    def rules_(self) -> Patterns:
        """The rules in order. Print them all with `.show(200)`."""
        return self._fitted.rules

    def predict(self, X: Any) -> Any:
        """The class of each row."""
        deciding = self._deciding_rules(X)
        return self.classes_[self._fitted.probabilities.argmax(axis=1)[deciding]]

    def predict_proba(self, X: Any) -> Floats:
        """For each row, the share of each of `classes_` among the training rows of its rule."""
        return self._fitted.probabilities[self._deciding_rules(X)]

    def explain(self, X: Any) -> Predictions:
        """For each row, the rule that decides its class."""
        with _errors_for_both():
            return self._fitted.explain(self._rows(X))

    def save(self, path: FilePath) -> None:
        """Write the model to a Parquet file, whole or not at all."""
        parameters = self.get_params()
        if isinstance(self.min_support, Mapping):
            parameters["min_support"] = list(self.min_support.items())
        source = {
            **self._fitted.source,
            "parameters": parameters,
            "width": getattr(self, "n_features_in_", None),
            "named": hasattr(self, "feature_names_in_"),
        }
        replace(self._fitted, source=source).save(path)

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """The model that `save` or the command wrote."""
        model = DecisionList.load(path)
        parameters = dict(model.source.get("parameters", {}))
        if isinstance(parameters.get("min_support"), list):
            parameters["min_support"] = dict(parameters["min_support"])
        loaded = cls(**parameters)
        loaded.model_, loaded.classes_ = model, np.array(model.classes)
        if width := model.source.get("width") or len(model.cuts or ()):
            loaded.n_features_in_ = width
        if model.cuts and model.source.get("named", True):
            loaded.feature_names_in_ = np.array(list(model.cuts), object)
        return loaded

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        kinds = tags.input_tags
        kinds.allow_nan = kinds.string = kinds.sparse = True
        return tags

    @property
    def _fitted(self) -> DecisionList:
        if "model_" not in vars(self):
            raise NotFittedError("This RuleClassifier is not fitted. Call .fit(X, y) first.")
        return self.model_

    def _deciding_rules(self, X: Any) -> Ints:
        with _errors_for_both():
            return self._fitted.deciding_rules(self._rows(X))

    def _rows(self, X: Any) -> Records | Transactions:
        """New rows, read in the way that the training rows were."""
        if (cuts := self._fitted.cuts) is not None:
            return self._records(X, list(cuts))
        if hasattr(self, "n_features_in_"):
            return self._tokens(sparse.csr_array(X), reset=False)
        if getattr(X, "ndim", 1) == 2 or isinstance(X, pl.DataFrame):
            raise BasketryError("This model learnt from sets of tokens, but X is a table.")
        return self._tokens(X, reset=False)

    def _tokens(self, X: Any, *, reset: bool) -> Transactions:
        if sparse.issparse(X):
            X = validation.validate_data(
                self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False
            )
            return transactions(X > 0)
        return transactions(X.tolist() if hasattr(X, "tolist") else X)

    def _records(self, X: Any, names: list[str] | None) -> Records:
        """The columns of `X`, under the names that they had in training if those are given."""
        if isinstance(X, Mapping) or (isinstance(X, list) and X and isinstance(X[0], Mapping)):
            X = pl.DataFrame(X, strict=False, infer_schema_length=None)
        X = X.collect() if isinstance(X, pl.LazyFrame) else X
        is_frame = getattr(X, "ndim", 2) == 2 and not isinstance(X, np.ndarray | list)
        table = as_table(X, records=False) if is_frame else None
        if table is None:
            X = X.toarray() if sparse.issparse(X) else X
            X = np.array(X, object) if isinstance(X, list | tuple) else X
            X = validation.check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validation.validate_data(self, X, reset=names is None, skip_check_array=True)
        width = range(X.shape[1])
        if table is None:
            titles, columns = [f"x{at}" for at in width], [_column(X[:, at]) for at in width]
        else:
            titles = list(getattr(self, "feature_names_in_", table.columns[: len(width)]))
            columns = table.load(list(width)).get_columns()
        frame = pl.DataFrame(dict(zip(names or titles, columns, strict=True)))
        if not frame.width:
            raise BasketryError("X has no columns.")
        return Records(Lines(frame, [(frame_table(frame, "X"), len(frame))]), frame.columns)


def _column(cells: Any) -> pl.Series:
    if cells.dtype == object and (pandas := sys.modules.get("pandas")):
        cells = np.where(pandas.isna(cells), None, cells)
    return as_series(cells.astype(np.float32) if cells.dtype == np.float16 else cells)


def _holds_tokens(X: Any) -> bool:
    """Lists are a table's rows if they are equally long, and hold a number or repeat a text."""
    if isinstance(X, Transactions) or sparse.issparse(X):
        return True
    if not (isinstance(X, list | tuple | pl.Series) or getattr(X, "ndim", None) == 1):
        return False
    rows = X.to_list() if isinstance(X, pl.Series) else list(X)
    if rows and isinstance(rows[0], str):
        raise BasketryError(
            f"Each row of X must be a set of tokens or a row of a table, got {rows[0]!r:.60}. "
            "Split documents first, as in [set(text.lower().split()) for text in texts]."
        )
    kinds = set(map(type, rows))
    if not any(issubclass(kind, _COLLECTIONS) for kind in kinds):
        return False
    if not kinds <= {list, tuple, np.ndarray} or not isinstance(X, list | tuple):
        return True
    is_ragged = len(set(map(len, rows))) > 1
    return is_ragged or all(map(_is_set_of_text, rows))


def _is_set_of_text(row: Any) -> bool:
    return all(isinstance(cell, str) for cell in row) and len(set(row)) == len(row)


def _checked_classes(y: Any, n_rows: int) -> Any:
    if y is None:
        raise BasketryError("RuleClassifier requires y to be passed, but the target y is None.")
    given, y = y, validation.column_or_1d(y, warn=True)
    if len(y) != n_rows or not n_rows:
        raise BasketryError(f"Each row needs a class: X has {n_rows:,} rows and y {len(y):,}.")
    # Among text, NumPy would turn NaN into the class 'nan'.
    cells = np.asarray(given, object).ravel() if y.dtype.kind in "OU" else ()
    if gaps := as_series(cells).null_count():
        raise BasketryError(f"y has {gaps:,} gaps. Leave out the rows that have no class.")
    if len({issubclass(kind, str) for kind in set(map(type, cells))}) > 1:
        raise BasketryError("y mixes text with other values. Convert them with str().")
    multiclass.check_classification_targets(y)
    return y
