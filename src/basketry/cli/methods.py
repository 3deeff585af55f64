"""The flags that choose and tune a classical method."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from basketry.cli.options import given
from basketry.errors import BasketryError

_GROUP = Group("Algorithm", sort_key=5)

Name = Literal["apriori", "dhp", "partition", "sampling", "dic", "fpgrowth", "eclat", "charm"]

Algorithm = Annotated[
    Literal["auto", Name] | None,
    Parameter(group=_GROUP, help="A classical method, in place of the faster default search."),
]


@Parameter(name="*", group=_GROUP)
@dataclass(frozen=True, kw_only=True)
class Tuning:
    buckets: int | None = None
    """dhp: the number of hash buckets."""

    partitions: int | None = None
    """partition: the number of parts."""

    sample: str | None = None
    """sampling: a share of the baskets such as 0.2, or row numbers from 0 such as 0,3."""

    sample_min_count: int | None = None
    """sampling: the threshold in the sample."""

    seed: int | None = None
    """sampling: the seed of the draw."""

    interval: int | None = None
    """dic: the number of baskets between two stops."""

    look_ahead: bool | None = None
    """dic: also extend the sets that are on course to be frequent."""

    item_order: list[str] | None = None
    """fpgrowth: the order of equally common items, as in f,c,a. Or repeat the flag for each."""

    single_path: bool | None = None
    """fpgrowth: take the short cut for single paths."""


def tuning_keywords(tuning: Tuning | None) -> dict[str, Any]:
    keywords = given(tuning)
    if len(order := keywords.get("item_order", ())) == 1:
        keywords["item_order"] = [label.strip() for label in order[0].split(",")]
    if (sample := keywords.get("sample")) is not None:
        try:
            rows = sample.removesuffix(",").split(",")
            keywords["sample"] = list(map(int, rows)) if "," in sample else float(sample)
        except ValueError:
            raise BasketryError(
                f"--sample takes a share such as 0.2, or row numbers such as 0,3. Got {sample!r}."
            ) from None
    return keywords
