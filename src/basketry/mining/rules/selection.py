"""Which of the rules within the thresholds are wanted: pruned, significant, or the best."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from basketry.arguments import flag, fraction, one_of, whole_number
from basketry.engine.columns import Chunk, take_rows
from basketry.errors import BasketryError
from basketry.mining.ranking import Ranking, needs_top
from basketry.mining.recounting import set_counter
from basketry.mining.rules.advice import fitting, ways_out, why_empty
from basketry.mining.rules.basis import basis_rules
from basketry.mining.rules.negative import negative_rules
from basketry.mining.rules.plan import RulePlan, no_rules
from basketry.mining.rules.significance import COLUMN, Significance
from basketry.mining.rules.top import top_rules
from basketry.mining.streams import Stream
from basketry.results.corrections import CORRECTIONS
from basketry.results.rules import Rules
from basketry.results.simpler_rules import Baskets, improvement_p, improves

_PRUNINGS = ("redundant", "unproductive", "derivable")
_RANKINGS = ("count", *Rules.measures, *Rules.basket_measures)
# High values of these are the better ones for negative rules too.
_WITHOUT_DIRECTION = (
    "chi_squared",
    "mutual_information",
    "j_measure",
    "lhs_support",
    "rhs_support",
)
USUAL_LEVEL = 0.05


@dataclass(frozen=True)
class RuleSelection:
    """The fields are keywords of `rules`, checked. None stands for one that was not given."""

    negative: bool | None
    prune: str | None
    significance: float | None
    correction: str | None
    top: int | None
    by: str | None
    diverse: bool | None

    @classmethod
    def of(
        cls, negative: Any, prune: Any, level: Any, correction: Any, top: Any, by: Any, diverse: Any
    ) -> Self:
        negative, diverse = flag("negative", negative), flag("diverse", diverse)
        prune = None if prune is None else one_of("prune", prune, _PRUNINGS)
        if negative and prune:
            raise BasketryError(f"prune={prune!r} is for positive rules. Leave out negative=True.")
        if level is not None or correction is not None or prune == "unproductive":
            level = USUAL_LEVEL if level is None else fraction("significance", level)
            correction = one_of("correction", correction or CORRECTIONS[0], CORRECTIONS)
            if not 0 < level < 1:
                raise BasketryError(f"significance must be a level such as 0.05, got {level:g}.")
        top = None if top is None else whole_number("top", top)
        by = None if by is None else one_of("by", by, _RANKINGS)
        return cls(negative or None, prune, level, correction, top, by, diverse)

    def stream(self, plan: RulePlan, where: str | None) -> Stream[Rules]:
        """The search for these rules."""
        source = negative_rules if self.negative else None
        plan = replace(plan, source=basis_rules if self.prune == "derivable" else source)
        ranking = self._ranking(len(plan.origin.labels))
        empty = no_rules(plan)
        chosen = {**vars(self), "by": ranking and ranking.by, "diverse": self.diverse or None}
        settings = {name: value for name, value in chosen.items() if value is not None}
        empty = replace(empty, settings={**empty.settings, **settings})
        steps = self._steps(plan, empty)
        if self.significance is not None:
            empty = empty.with_chunk({**empty.chunk, COLUMN: np.empty(0)})
        plan = plan.constrained(where)
        empty = replace(empty, notes=(*empty.notes, *plan.notes()))
        rows = partial(_selected, steps)
        stream = Stream(
            empty,
            partial(top_rules, plan, rows, ranking, empty) if ranking else partial(rows, plan),
            plan.resources.memory_limit,
            partial(ways_out, plan),
            partial(self._why_empty, plan),
            fitting=partial(fitting, plan, empty),
        )
        return stream if plan.constraint is None else plan.constraint.shown_in(stream)

    def _ranking(self, n_items: int) -> Ranking | None:
        if self.top is None and not self.diverse:
            if self.by is not None:
                raise needs_top(self.by)
            return None
        by = self.by or ("fisher_p_negative" if self.negative else "lift")
        is_reversed = bool(self.negative) and by not in _WITHOUT_DIRECTION
        lowest_first = by in Rules.lowest_first or is_reversed
        return Ranking(self.top or n_items + 1, by, lowest_first, bool(self.diverse))

    def _steps(self, searched: RulePlan, model: Rules) -> list[Callable[[Chunk], Chunk]]:
        steps: list[Callable[[Chunk], Chunk]] = []
        test = "fisher_p_negative" if self.negative else "fisher_p"

        def measured(chunk: Chunk) -> Any:
            return model.with_chunk(chunk).values(test)

        p_values: Callable[[Chunk], Any] = measured
        if self.prune in ("redundant", "unproductive"):
            tx = model.needed_data(f"prune={self.prune!r}")
            baskets = Baskets(tx, set_counter(tx, searched.resources.quiet))
            steps.append(lambda chunk: take_rows(chunk, improves(chunk, baskets)))
            if self.prune == "unproductive":
                p_values = partial(improvement_p, baskets=baskets)
        if self.significance is not None and self.correction is not None:
            tester = Significance(self.significance, self.correction, p_values, searched, model)
            steps.insert(0, tester.passing)
        return steps

    def _why_empty(self, plan: RulePlan) -> str:
        with closing(plan.chunks()) as chunks:
            has_rules = any(len(chunk["count"]) for chunk in chunks)
        if has_rules and self.significance is not None:
            better = "significantly better than the simpler ones"
            return (
                f"No rule is {better if self.prune == 'unproductive' else 'significant'} at "
                f"significance={self.significance} with correction={self.correction!r}."
            )
        if has_rules:
            return "No rule is more confident than the simpler ones, or than no left side at all."
        if self.negative:
            return (
                f"No two sets with a count of at least {plan.min_count:,} each meet less often "
                "than by chance. Lower min_support or min_count, and leave out min_confidence."
            )
        if self.prune == "derivable":
            return "No generator and closed set make a rule within these thresholds and lengths."
        return why_empty(plan)


def _selected(steps: list[Callable[[Chunk], Chunk]], plan: RulePlan) -> Generator[Chunk]:
    with closing(plan.chunks()) as chunks:
        for chunk in chunks:
            for step in steps:
                chunk = step(chunk)
            yield chunk
