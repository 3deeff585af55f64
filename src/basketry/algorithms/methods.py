"""The table of methods, the checks on their options, and a method as a resumable search."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from importlib import import_module
from numbers import Real
from typing import TYPE_CHECKING, Any, Self, TypedDict

import polars as pl

from basketry.algorithms.constraints import admitted
from basketry.algorithms.job import Effort, Job, Mining, Tuning
from basketry.algorithms.rows import Source
from basketry.arguments import one_of, whole_number
from basketry.engine.bounds import Bounds
from basketry.engine.columns import Chunk
from basketry.engine.spans import Ints
from basketry.errors import BasketryError

if TYPE_CHECKING:
    from basketry.algorithms.recording import Recorder

AUTO = "auto"

# Each method is a function of its name in a module, which is imported on first use.
_MODULES = {
    "apriori": "apriori",
    "dhp": "apriori",
    "partition": "partition",
    "sampling": "sampling",
    "dic": "dic",
    "fpgrowth": "fpgrowth",
    "eclat": "vertical",
    "charm": "vertical",
}
METHODS = tuple(_MODULES)

OWNERS = {
    "buckets": "dhp",
    "partitions": "partition",
    "sample": "sampling",
    "sample_min_count": "sampling",
    "seed": "sampling",
    "interval": "dic",
    "look_ahead": "dic",
    "item_order": "fpgrowth",
    "single_path": "fpgrowth",
}
"""The method that each option belongs to."""


class MethodOptions(TypedDict, total=False):
    buckets: int | None
    partitions: int | None
    sample: float | Sequence[int] | None
    sample_min_count: int | None
    seed: int | None
    interval: int | None
    look_ahead: bool | None
    item_order: Sequence[str | int] | None
    single_path: bool | None


@dataclass(frozen=True, eq=False)
class Method:
    """A classical method with its options, and the record of its last run."""

    name: str
    tuning: Tuning
    effort: Effort = field(default_factory=Effort)
    recorder: "Recorder | None" = None

    def search(
        self,
        source: Source,
        *,
        min_count: int,
        kind: str,
        lengths: tuple[int, int | None],
        memory_limit: int,
        allowed: Ints | None = None,
        bounds: Bounds | None = None,
    ) -> "MethodSearch":
        """A search for the sets of a kind that `allowed` and `bounds` admit."""
        from basketry.algorithms.kinds import of_kind

        vars(self.effort).update(vars(Effort()))
        beyond = source.n_items + 1
        job = Job(
            source,
            min(min_count, source.total + 1),
            min(lengths[0], beyond),
            min(lengths[1] or beyond, beyond),
            memory_limit,
            self.tuning,
            self.effort,
            allowed,
            bounds,
            self.recorder,
        )
        if self.recorder and allowed is not None:
            self.recorder.left_out(allowed)
        miner = getattr(import_module(f"basketry.algorithms.{_MODULES[self.name]}"), self.name)
        # A set that pruning let through without meeting the bounds may have too low a count.
        mining = (chunk and admitted(chunk, allowed, bounds) for chunk in of_kind(miner, job, kind))
        return MethodSearch(mining, self.effort)


@dataclass(eq=False)
class MethodSearch:
    mining: Mining
    effort: Effort
    done: bool = False

    @property
    def remaining(self) -> float:
        return 0.0 if self.done else max(1 - float(self.effort.progress), 0.01)

    def advance(self) -> Chunk | None:
        for chunk in self.mining:
            return chunk
        self.done = True
        return None

    def split(self) -> Self | None:
        return None


def choose_method(
    algorithm: object, options: Mapping[str, Any], labels: pl.Series
) -> Method | None:
    """Check `algorithm` and its options. None stands for the default search."""
    name = one_of("algorithm", AUTO if algorithm is None else algorithm, (AUTO, *METHODS))
    given = given_options(options, [name])
    checked = {option: _checked(option, value, labels) for option, value in given.items()}
    return None if name == AUTO else Method(name, Tuning(**checked))


def given_options(options: Mapping[str, Any], algorithms: Sequence[str]) -> dict[str, Any]:
    """The options that are not None. Each must belong to one of the algorithms."""
    for option, value in options.items():
        if option not in OWNERS:
            known = [*OWNERS, "min_support", "min_count", "min_length", "max_length", "algorithm"]
            hint = "".join(f" Did you mean {n!r}?" for n in get_close_matches(option, known, n=1))
            raise BasketryError(f"There is no option {option!r}.{hint}")
        if value is not None and OWNERS[option] not in algorithms:
            raise BasketryError(
                f"{option} is an option of algorithm={OWNERS[option]!r}, "
                f"not of {' or '.join(map(repr, algorithms))}."
            )
    return {option: value for option, value in options.items() if value is not None}


def _checked(option: str, value: Any, labels: pl.Series) -> Any:
    if option == "item_order":
        return _codes_of(value, labels)
    if option == "sample":
        return _checked_sample(value)
    if option not in ("single_path", "look_ahead"):
        return whole_number(option, value, least=0 if option == "seed" else 1)
    if not isinstance(value, bool):
        raise BasketryError(f"{option} must be True or False, got {value!r}.")
    return value


def _checked_sample(sample: object) -> float | tuple[int, ...]:
    if isinstance(sample, Real) and not isinstance(sample, bool) and 0 < float(sample) <= 1:
        return float(sample)
    listed = sample if isinstance(sample, Iterable) and not isinstance(sample, str) else ()
    if rows := tuple(whole_number("A row number in sample", row, least=0) for row in listed):
        return rows
    raise BasketryError(
        "sample must be a share of the baskets, above 0 and at most 1, or a list of row numbers. "
        f"Got {sample!r}."
    )


def _codes_of(order: object, labels: pl.Series) -> tuple[int, ...]:
    if isinstance(order, str) or not isinstance(order, Iterable):
        raise BasketryError(
            f"item_order must be a list of items, such as ['f', 'c'], got {order!r}."
        )
    codes = {str(label): code for code, label in enumerate(labels)}
    names = list(dict.fromkeys(map(str, order)))
    if unknown := [name for name in names if name not in codes]:
        raise BasketryError(f"item_order names {unknown[0]!r}, which is not an item of the data.")
    return tuple(codes[name] for name in names)
