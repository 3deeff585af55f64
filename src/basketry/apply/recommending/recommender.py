"""`Recommender`: the items that a basket is most likely to lack."""

from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import chain, repeat
from typing import Any, Self

import numpy as np
import polars as pl

from basketry.apply.recommending.evidence import voting_rules
from basketry.apply.recommending.holdout import Evaluation, hold_out
from basketry.apply.saving import load_model, save_model
from basketry.arguments import whole_number
from basketry.data.encoding import MISSING, look_up, positions_in
from basketry.data.reading import transactions
from basketry.engine.columns import Ragged, offsets_of
from basketry.engine.spans import Ints
from basketry.engine.voting import NOTHING, Ballot, Ranking, rank_items
from basketry.errors import BasketryError, TooManyPatterns
from basketry.garbage import collector_paused
from basketry.mining.resources import Resources, size_text
from basketry.query.thresholds import count_threshold
from basketry.results.patterns import Patterns
from basketry.results.recommendations import Recommendations
from basketry.results.replacing import FilePath

_KIND = "recommender"
# Evidence is at most 1, so the votes of 2**22 items fit in an int64.
_VOTES_PER_UNIT = 2**40
# Weighing takes the square of this for each item.
_MOST_RULES_PER_ITEM = 1000
_BYTES_PER_RECOMMENDATION = 80


class Recommender:
    """Recommends items by adding up the evidence of the rules that a basket's items trigger.

    Args:
        min_support: The least share of baskets behind a rule.
        min_count: The same as a number of baskets. By default 3, less for a few hundred baskets
            and more for hundreds of thousands.
        rules_per_item: The most rules that lead to one item, up to 1,000.
        threads: How many threads `fit` uses; all CPUs unless given.
        memory_limit: Bytes, or a size such as "2GB".
        progress: Whether to show a bar during long work; by default, in a terminal or notebook.

    >>> model = Recommender().fit([["tea", "jam"], ["tea", "jam"], ["bread"], ["bread"], ["bread"]])
    >>> model.recommend([["tea"], ["caviar"]], k=2)
    [['jam', 'bread'], ['bread', 'jam']]
    """

    def __init__(
        self,
        *,
        min_support: float | None = None,
        min_count: int | None = None,
        rules_per_item: int = 100,
        threads: int | None = None,
        memory_limit: int | str | None = None,
        progress: bool | None = None,
    ) -> None:
        count_threshold(min_support, min_count, 0)
        self._threshold = min_support, min_count
        self._per_item = whole_number("rules_per_item", rules_per_item)
        if self._per_item > _MOST_RULES_PER_ITEM:
            raise BasketryError(
                f"rules_per_item must be at most {_MOST_RULES_PER_ITEM:,}, got {rules_per_item}."
            )
        self._resources = Resources.of(threads, memory_limit, progress)
        self._model: _Model | None = None

    def fit(self, data: Any) -> Self:
        """Learn from Transactions, or from anything that `transactions` reads without options."""
        tx = transactions(data)
        if not tx.counts.any():
            raise BasketryError("The baskets hold no items, so there is nothing to recommend.")
        usual = max(min(3, 1 + tx.total // 1000), tx.total // 50_000)
        min_count = count_threshold(*self._threshold, tx.total) or usual
        self._model = _Model(voting_rules(tx, min_count, self._per_item, self._resources))
        return self

    @property
    def rules(self) -> Patterns:
        """The rules in use, each with the `evidence` that it adds to its right side's score."""
        return self._fitted.rules

    def recommend(self, baskets: Any, k: int = 5) -> list[list[Any]]:
        """For each basket, the labels of the best `k` items that it lacks, best first.

        Unknown items are ignored. Where the rules give fewer than `k`, popular items follow.
        """
        ranking, shape = self._ranked(baskets, k, with_reasons=False)
        best = ranking.items.reshape(shape)
        with collector_paused():
            lists: list[list[Any]] = self._fitted.labels[best].tolist()
        for row in np.flatnonzero(best[:, -1] == NOTHING):
            del lists[row][np.count_nonzero(best[row] != NOTHING) :]
        return lists

    def explain(self, baskets: Any, k: int = 5) -> Recommendations:
        """The same recommendations, a row for each, with its score and its strongest rule."""
        ranking, (_, k) = self._ranked(baskets, k, with_reasons=True)
        rules, places = self.rules, np.flatnonzero(ranking.items != NOTHING)
        items, reasons = ranking.items[places], ranking.reasons[places]
        by_rule, item_counts = reasons != NOTHING, self._fitted.item_counts[items]
        lhs = rules.chunk["lhs"].values[reasons[by_rule]]
        chunk = {
            "basket": places // k,
            "rank": places % k + 1,
            "lhs": Ragged.from_lengths(by_rule, lhs),
            "rhs": Ragged(np.arange(len(items) + 1), items.astype(lhs.dtype)),
            "score": ranking.sums[places] / _VOTES_PER_UNIT,
            "count": np.where(by_rule, look_up(rules.chunk["count"], reasons), item_counts),
            "lhs_count": look_up(rules.chunk["lhs_count"], reasons, rules.total),
            "rhs_count": item_counts,
        }
        return Recommendations(chunk, rules.labels, rules.total, {"k": k})

    def evaluate(self, data: Any, k: int = 5, *, holdout: float = 0.2, seed: int = 0) -> Evaluation:
        """Fit a copy on the earlier baskets, and test it on the last `holdout` of them.

        One item of each later basket is hidden, at random by `seed`. Baskets without times are
        taken to be in order. This recommender stays as it is.
        """
        k, tx = whole_number("k", k), transactions(data)
        trial = hold_out(tx, holdout, seed)
        ballot = copy(self).fit(trial.earlier)._fitted.ballot
        no_rules = ballot._replace(offsets=np.zeros_like(ballot.offsets))
        ours, popular = (
            trial.hit_rate(self._rank(one, trial.shown, k).items) for one in (ballot, no_rules)
        )
        tested = len(trial.hidden) if trial.weights is None else int(trial.weights.sum())
        return Evaluation(ours, popular, k, trial.earlier.total, tested, tx.times is not None)

    def save(self, path: FilePath) -> None:
        """Write the model to a Parquet file, whole or not at all."""
        save_model(self.rules, _KIND, {}, path)

    @classmethod
    def load(cls, path: FilePath, **resources: Any) -> Self:
        """The model that `save` wrote. `resources` are `threads`, `memory_limit` and `progress`."""
        rules, _ = load_model(path, _KIND)
        loaded = cls(**rules.settings, **resources)
        loaded._model = _Model(rules)
        return loaded

    def __repr__(self) -> str:
        if self._model is None:
            return "<Recommender: not fitted>"
        return f"<Recommender: {self.rules.headline(len(self.rules))}>"

    @property
    def _fitted(self) -> "_Model":
        if self._model is None:
            raise BasketryError("This Recommender is not fitted. Call .fit(transactions) first.")
        return self._model

    def _ranked(self, source: Any, k: int, with_reasons: bool) -> tuple[Ranking, tuple[int, int]]:
        model = self._fitted
        k = min(whole_number("k", k), len(model.labels))
        baskets = model.encode(source)
        return self._rank(model.ballot, baskets, k, with_reasons), (len(baskets), k)

    def _rank(self, ballot: Ballot, baskets: Ragged, k: int, with_reasons: bool = False) -> Ranking:
        k, limit = min(k, len(ballot.places)), self._resources.memory_limit
        if len(baskets) * k * _BYTES_PER_RECOMMENDATION > limit:
            raise TooManyPatterns(
                f"{k:,} items for each of {len(baskets):,} baskets is more than memory_limit "
                f"({size_text(limit)}) allows. Lower k, or pass the baskets in parts."
            )
        return rank_items(ballot, baskets, k, with_reasons=with_reasons)


class _Model:
    """Rules in the order of their left sides, and the tables that are worked out from them."""

    def __init__(self, rules: Patterns) -> None:
        assert rules.attributes is not None
        self.rules = rules
        self.item_counts: Ints = rules.attributes.to_series().to_numpy()
        self.labels = np.array(rules.labels.to_list(), object)
        by_count = np.argsort(-self.item_counts, kind="stable")
        self.ballot = Ballot(
            offsets=offsets_of(np.bincount(rules.chunk["lhs"].values, minlength=len(by_count))),
            targets=rules.chunk["rhs"].values.astype(np.int32),
            votes=np.ceil(rules.chunk["evidence"] * _VOTES_PER_UNIT).astype(np.int64),
            popular=by_count[: np.count_nonzero(self.item_counts)],
            places=np.argsort(by_count),
        )

    @cached_property
    def _codes(self) -> dict[Any, int]:
        """As everywhere, 7 matches '7'."""
        texts = self.rules.labels.cast(pl.String)
        numbers = texts.cast(pl.Int128, strict=False)
        numbers = numbers.set(numbers.cast(pl.String).ne_missing(texts), None)
        codes = dict(
            chain(*(zip(keys, range(len(texts)), strict=True) for keys in (numbers, texts)))
        )
        codes.pop(None, None)
        return codes

    def encode(self, source: Any) -> Ragged:
        """Baskets in this model's codes. Plain lists skip the readers, which take a millisecond."""
        if type(source) is list and set(map(type, source)) <= {list, tuple, set, frozenset}:
            items = list(chain.from_iterable(source))
            if set(map(type, items)) <= {str, int}:
                codes = np.fromiter(map(self._codes.get, items, repeat(MISSING)), np.int32)
                return Ragged.from_lengths(np.fromiter(map(len, source), np.int64), codes)
        tx = transactions(source)
        own = positions_in(tx.labels, self.rules.labels)
        return replace(tx.baskets, values=own[tx.baskets.values])
