"""`basketry recommend`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

import basketry as bk
from basketry.cli.messages import say
from basketry.cli.models import Keeping
from basketry.cli.options import Output, Reading, Running, given, read
from basketry.cli.output import checked, deliver, stream_of
from basketry.errors import BasketryError

if TYPE_CHECKING:
    from basketry.results.recommendations import Recommendations


@Parameter(name="*", group=Group("Learning", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Learning:
    min_support: float | None = None
    """The least share of the baskets behind a rule."""

    min_count: int | float | None = None
    """The same as a number of baskets; about 3 unless given."""

    rules_per_item: int | None = None
    """The most rules that lead to one item; 100 unless given."""


def recommend(
    file: Annotated[str | None, Parameter(help="The baskets to learn from.")] = None,
    /,
    *,
    to: list[str] | None = None,
    k: Annotated[int | None, Parameter(name=("--k", "-k"))] = None,
    evaluate: Annotated[bool, Parameter(negative=())] = False,
    holdout: float | None = None,
    seed: int | None = None,
    learning: Learning | None = None,
    keeping: Keeping | None = None,
    reading: Reading | None = None,
    output: Output | None = None,
    running: Running | None = None,
) -> None:
    """Recommend items for one basket, or for each in a file, with the rule behind each.

    Args:
        to: An item of the one basket to recommend for. Repeat the flag for several.
        k: How many items for each basket; 5 unless given.
        evaluate: Print the hit rate on the later baskets, beside that of the most popular items.
        holdout: For --evaluate: the share of baskets to test on; 0.2 unless given.
        seed: For --evaluate: chooses the items to hide.
    """
    keeping = keeping or Keeping()
    trial, asks_rows = given(holdout=holdout, seed=seed), given(output)
    output = checked(output, file or "")
    keeping.check(file, output, given(learning, evaluate=evaluate or None))
    if trial and not evaluate:
        raise BasketryError(f"--{next(iter(trial))} is for testing. Add --evaluate.")
    if evaluate and (to or asks_rows or keeping.save):
        raise BasketryError("--evaluate prints only its figures. Recommend or save in another run.")
    if (file is None) != bool(keeping.model and to):
        raise BasketryError(
            "Give a file of baskets to learn from; or give --model with either a file or --to."
        )
    baskets = None if file is None else read(file, reading)
    if keeping.model:
        model = bk.Recommender.load(keeping.model, **given(running))
    else:
        model = bk.Recommender(**given(learning, running))
        if evaluate:
            print(model.evaluate(baskets, **given(k=k), **trial))
            return
        model.fit(baskets)
    if keeping.save:
        model.save(keeping.save)
        say(f"{model.rules.headline(len(model.rules))}, saved to {str(keeping.save)!r}")
    if to or asks_rows or not keeping.save:
        deliver(stream_of(_recommended(model, to, baskets, given(k=k))), output)


def _recommended(
    model: "bk.Recommender", to: list[str] | None, baskets: Any, keywords: dict[str, Any]
) -> "Recommendations":
    if not to:
        found = model.explain(baskets, **keywords)
        return found if baskets.ids is None else found.with_ids(baskets.ids)
    for item in to:
        if item not in model.rules.labels.cast(str):
            say(f"{item!r} is not a known item, and is ignored.")
    return model.explain([to], **keywords)
