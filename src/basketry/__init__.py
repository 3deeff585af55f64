"""Exact and fast frequent pattern mining: itemsets, association rules and sequences."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from basketry.errors import BasketryError, TooManyPatterns

if TYPE_CHECKING:
    from basketry import example
    from basketry.apply.classifying.classifier import RuleClassifier as RuleClassifier
    from basketry.apply.contrasting.contrasts import contrast
    from basketry.apply.cubes.cells import cube
    from basketry.apply.recommending.recommender import Recommender
    from basketry.data.histories import Histories
    from basketry.data.model import Transactions
    from basketry.data.reading import transactions
    from basketry.data.sequences import histories
    from basketry.mining.explaining import explain
    from basketry.mining.itemsets.verbs import count_itemsets, itemsets
    from basketry.mining.pairs import pairs
    from basketry.mining.rules.verbs import rules
    from basketry.mining.sequences.verbs import sequence_rules, sequences
    from basketry.mining.studying import compare, trace
    from basketry.results.files.loading import load
    from basketry.results.itemsets import Itemsets
    from basketry.results.pairs import Pairs
    from basketry.results.rules import Rules
    from basketry.results.sequences import SequencePatterns, SequenceRules

# Each public name is imported on first use, so that `basketry --help` loads no Numba or Polars.
_HOMES = {
    "Histories": "data.histories",
    "SequencePatterns": "results.sequences",
    "SequenceRules": "results.sequences",
    "histories": "data.sequences",
    "sequence_rules": "mining.sequences.verbs",
    "sequences": "mining.sequences.verbs",
    "Itemsets": "results.itemsets",
    "Pairs": "results.pairs",
    "Rules": "results.rules",
    "count_itemsets": "mining.itemsets.verbs",
    "itemsets": "mining.itemsets.verbs",
    "rules": "mining.rules.verbs",
    "explain": "mining.explaining",
    "pairs": "mining.pairs",
    "compare": "mining.studying",
    "trace": "mining.studying",
    "load": "results.files.loading",
    "Recommender": "apply.recommending.recommender",
    # Not in `__all__`: `import *` must work without sklearn.
    "RuleClassifier": "apply.classifying.classifier",
    "contrast": "apply.contrasting.contrasts",
    "cube": "apply.cubes.cells",
    "Transactions": "data.model",
    "transactions": "data.reading",
}

__all__ = [
    "BasketryError",
    "Histories",
    "Itemsets",
    "Pairs",
    "Recommender",
    "Rules",
    "SequencePatterns",
    "SequenceRules",
    "TooManyPatterns",
    "Transactions",
    "compare",
    "contrast",
    "count_itemsets",
    "cube",
    "example",
    "explain",
    "histories",
    "itemsets",
    "load",
    "pairs",
    "rules",
    "sequence_rules",
    "sequences",
    "trace",
    "transactions",
]


def __getattr__(name: str) -> Any:
    if name == "example":
        return import_module("basketry.example")
    if name not in _HOMES:
        raise AttributeError(f"module 'basketry' has no attribute {name!r}")
    return getattr(import_module(f"basketry.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
