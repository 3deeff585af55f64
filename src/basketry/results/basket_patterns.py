"""What itemsets and rules share: they can be taken back to the baskets."""

from typing import Any, Self

import polars as pl

from basketry.results.patterns import Patterns


class BasketPatterns(Patterns):
    """Patterns that a basket either holds or does not."""

    def evaluate(self, data: Any) -> Self:
        """The same rows in the same order, counted and measured in other baskets.

        Items are matched by label. It also gives a loaded result its baskets back.

        >>> import basketry as bk
        >>> rules = bk.rules([["tea", "jam"], ["tea"]], min_count=1, min_confidence=1)
        >>> rules.evaluate([["tea", "jam"], ["jam", "egg"]])["confidence"].to_list()
        [0.5]
        """
        from basketry.results.lookup import evaluate

        return evaluate(self, data)

    def drill_down(self, *pattern: Any) -> Self:
        """The rows that are a pattern with items or groups from below in the place of some groups.

        Name the pattern by its row number, or by the labels of each side.

        >>> import basketry as bk
        >>> tx = bk.transactions([["tea", "jam"]], taxonomy={"tea": "drinks"})
        >>> bk.rules(tx, levels="cross", min_count=1).drill_down("drinks", "jam")["lhs"].to_list()
        [['tea']]
        """
        from basketry.results.drilling import drilled_rows

        return self.take(drilled_rows(self, pattern, down=True))

    def drill_up(self, *pattern: Any) -> Self:
        """The rows that are a pattern with groups from above in the place of some items."""
        from basketry.results.drilling import drilled_rows

        return self.take(drilled_rows(self, pattern, down=False))

    def baskets(self, row: int = 0) -> pl.DataFrame:
        """The baskets that hold the whole pattern in one row, as `Transactions.holding` lists them.

        >>> import basketry as bk
        >>> bk.rules([["tea"], ["tea", "jam"]], min_count=1).baskets(0)["position"].to_list()
        [1]
        """
        from basketry.results.lookup import baskets_behind

        return baskets_behind(self, row)
