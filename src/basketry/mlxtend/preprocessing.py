"""`mlxtend.preprocessing.TransactionEncoder`."""

from collections.abc import Collection, Iterable
from importlib.util import find_spec
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix

from basketry.engine.columns import offsets_of
from basketry.mlxtend.errors import BadValueError, UnknownKeyError
from basketry.mlxtend.frozen import objects

_BASES: tuple[type, ...] = ()
if find_spec("sklearn") is not None:
    from sklearn.base import BaseEstimator, TransformerMixin

    _BASES = (TransformerMixin, BaseEstimator)


class TransactionEncoder(*_BASES):  # type: ignore[misc]
    """Turns lists of items into a matrix of flags, with a column for each item in sorted order.

    Where scikit-learn is installed it is one of its transformers, with `set_output`.

    >>> TransactionEncoder().fit_transform([["tea", "jam"], ["tea"]]).tolist()
    [[True, True], [False, True]]
    """

    def fit(self, X: Iterable[Iterable[Any]]) -> Self:
        """Learn the items, as `columns_` and `columns_mapping_`."""
        self.columns_ = sorted(set(chain.from_iterable(X)))
        self.columns_mapping_ = {item: place for place, item in enumerate(self.columns_)}
        return self

    def transform(self, X: Iterable[Collection[Any]], sparse: bool = False) -> Any:
        """A NumPy array of flags, or a SciPy CSR matrix."""
        baskets, width = list(X), len(self._fitted_columns())
        offsets = offsets_of(np.fromiter(map(len, baskets), np.int64, len(baskets)))
        places = map(self.columns_mapping_.__getitem__, chain.from_iterable(baskets))
        try:
            columns = np.fromiter(places, np.int32, offsets[-1])
        except KeyError as error:
            raise UnknownKeyError(f"The item {error} was not among those given to fit.") from error
        flags = csr_matrix((np.ones(len(columns), bool), columns, offsets), (len(baskets), width))
        flags.sum_duplicates()
        return flags if sparse else flags.toarray()

    def fit_transform(self, X: Iterable[Collection[Any]], sparse: bool = False) -> Any:
        baskets = list(X)
        return self.fit(baskets).transform(baskets, sparse=sparse)

    def inverse_transform(self, array: Any) -> list[list[Any]]:
        """The items of each row."""
        flags = csr_matrix(array, dtype=bool, copy=True)
        flags.eliminate_zeros()
        flags.sort_indices()
        items, ends = objects(self._fitted_columns())[flags.indices].tolist(), flags.indptr.tolist()
        return [items[start:stop] for start, stop in pairwise(ends)]

    def get_feature_names_out(self) -> Any:
        return objects(self._fitted_columns())

    def _fitted_columns(self) -> list[Any]:
        if not hasattr(self, "columns_"):
            raise BadValueError("This TransactionEncoder has no items yet. Call fit first.")
        return self.columns_
