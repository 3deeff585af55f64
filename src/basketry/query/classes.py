"""The textbook class of a constraint, judged from the signs that its values really have."""

from fractions import Fraction

from basketry.engine.aggregates import Fold
from basketry.query.conditions import SIDES, Aggregate, Comparison, Condition
from basketry.query.inequalities import Allowed, Formula, Inequality
from basketry.query.selecting import item_effects


def class_of(condition: Condition, formula: Formula, allowed: Allowed) -> str:
    match condition:
        case Comparison(sign, Aggregate("median"), Fraction()) | Comparison(
            sign, Fraction(), Aggregate("median")
        ) if sign not in ("==", "!="):
            return "convertible"
    inequalities = [inequality for clause in formula.clauses for inequality in clause]
    summands = [summand for inequality in inequalities for summand in inequality.summands]
    if not summands:
        return "constant" if formula.exact else "unclassified"
    if set(SIDES) <= {summand.side for summand in summands}:
        return "two-variable"
    effects = [item_effects(summand)[allowed[summand.side]] for summand in summands]
    gains, losses = any((e > 0).any() for e in effects), any((e < 0).any() for e in effects)
    if formula.exact and all(map(_is_membership, inequalities)):
        if not gains:
            return "succinct, anti-monotone"
        return "succinct" if losses else "succinct, monotone, data-succinct"
    if not gains:
        return "anti-monotone"
    if not losses:
        return "monotone, data anti-monotone"
    # A sum of mixed signs changes in one direction once the items are sorted.
    return "convertible" if len(summands) == 1 and summands[0].fold is Fold.SUM else "mixed"


def _is_membership(inequality: Inequality) -> bool:
    summands = inequality.summands
    return len(summands) == 1 and summands[0].fold is Fold.MAX
