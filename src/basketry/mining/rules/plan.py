"""A planned search for rules."""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from basketry.algorithms.methods import Method
from basketry.data.model import Transactions
from basketry.engine.columns import Chunk
from basketry.engine.itemsets.request import ItemsetQuery
from basketry.errors import BasketryError
from basketry.mining.constraining import Constraint
from basketry.mining.finding import Finder
from basketry.mining.resources import Resources
from basketry.mining.rules.constraints import narrowed_query
from basketry.mining.rules.given_itemsets import given_family
from basketry.mining.rules.splitting import (
    Family,
    RuleQuery,
    find_rules,
    frequent_family,
    no_rule_rows,
)
from basketry.results.itemsets import Itemsets
from basketry.results.rules import Rules

if TYPE_CHECKING:
    from basketry.mining.levels.rules import RuleScope


@dataclass(frozen=True)
class RulePlan:
    """Where the itemsets come from, and what their rules must meet."""

    origin: Transactions | Itemsets
    min_count: int
    query: RuleQuery
    resources: Resources
    method: Method | None = None
    constraint: Constraint | None = None

    source: Callable[[Finder, int, RuleQuery], Generator[Chunk]] | None = None
    """Makes the rules in another way than by splitting frequent itemsets."""

    scope: "RuleScope | None" = None
    """Levels, and thresholds that vary. `min_count` and the query hold on top of them."""

    def __post_init__(self) -> None:
        if self.scope is not None:
            self.scope.check(self.method, has_source=self.source is not None)
        if self.source is not None and isinstance(self.origin, Itemsets):
            raise BasketryError(
                "negative=True and prune='derivable' mine itemsets of their own. "
                "Pass the baskets in place of the itemsets."
            )

    @property
    def is_plain(self) -> bool:
        """Whether the default search finds the itemsets, and each is split."""
        return self.method is None and self.source is None and self.scope is None

    def family(self) -> Family:
        if isinstance(self.origin, Itemsets):
            return given_family(self.origin, self.min_count, self.query, self.resources)
        return frequent_family(
            Finder(self.origin, self.resources, method=self.method), self.min_count, self.query
        )

    def notes(self) -> tuple[str, ...]:
        if isinstance(self.origin, Itemsets):
            return ()
        finder = Finder(self.origin, self.resources, self.query.itemsets, self.method)
        return finder.notes(ItemsetQuery(self.min_count))

    def chunks(self) -> Generator[Chunk]:
        if self.scope is not None:
            found = self.scope.rules(self.min_count, self.query, self.resources, self.method)
        elif self.source is None or isinstance(self.origin, Itemsets):
            found = find_rules(self.family(), self.query, self.resources)
        else:
            finder = Finder(self.origin, self.resources, method=self.method)
            found = self.source(finder, self.min_count, self.query)
        yield from found if self.constraint is None else self.constraint.tested(found)

    def constrained(self, where: str | None) -> "RulePlan":
        """The plan with a `where` pushed into it."""
        if where is None:
            return self
        tx = self.origin if isinstance(self.origin, Transactions) and not self.source else None
        constraint = Constraint.of(where, no_rules(self), tx, self.min_count)
        query = narrowed_query(self.query, constraint, mines=tx is not None)
        if self.scope is not None and self.scope.interest is not None:
            # A rule is judged by ancestors that may fail the where. They share only its lengths.
            query = replace(
                query, min_confidence=self.query.min_confidence, sides=None, itemsets=None
            )
            return replace(self, query=query, constraint=constraint.unpushed())
        return replace(self, min_count=constraint.least_count, query=query, constraint=constraint)


def no_rules(plan: RulePlan) -> Rules:
    """The result of a plan without its rows."""
    origin, query = plan.origin, plan.query
    settings = {
        "min_count": plan.min_count,
        "min_confidence": query.min_confidence,
        "min_length": query.min_length if query.min_length > 2 else None,
        "max_length": query.max_length,
        "max_rhs": query.max_rhs,
        "algorithm": plan.method and plan.method.name,
        "itemsets": origin.settings.get("kind") if isinstance(origin, Itemsets) else None,
    }
    empty = Rules(
        no_rule_rows(len(origin.labels), origin.total),
        origin.labels,
        origin.total,
        {name: value for name, value in settings.items() if value is not None},
        data=origin.data if isinstance(origin, Itemsets) else origin,
        attributes=origin.attributes,
        threads=plan.resources.threads,
        taxonomy=origin.taxonomy,
        effort=None if plan.method is None else plan.method.effort,
    )
    return empty if plan.scope is None else plan.scope.shown_in(empty)
