"""`basketry sequences`."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

import basketry as bk
from basketry.cli.options import Limits, Output, Reading, Running, Top, given, read
from basketry.cli.output import checked, deliver
from basketry.errors import BasketryError

_LINE_LAYOUTS = ("spmf", "fasta", "words", "symbols")


@Parameter(name="*", group=Group("Reading", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class SequenceReading(Reading):
    layout: (
        Literal["spmf", "fasta", "words", "symbols", "baskets", "long", "onehot", "table"] | None
    ) = None  # type: ignore[assignment]
    """A sequence on each line (words, symbols), SPMF, FASTA, or the layout of a table."""


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Timing:
    min_gap: str | None = None
    """The least distance from one event to the next: positions (2) or a duration (7d, 12h)."""

    max_gap: str | None = None
    """The greatest such distance; 1 means adjacent."""

    max_span: str | None = None
    """The greatest distance from the first event to the last."""


def sequences(
    file: Annotated[str, Parameter(help="A table with customers and times, or a sequence file.")],
    /,
    *,
    limits: Limits | None = None,
    timing: Timing | None = None,
    resolution: str | None = None,
    kind: Literal["all", "closed", "maximal"] | None = None,
    where: str | None = None,
    top: Top = None,
    rules: Annotated[bool, Parameter(negative=())] = False,
    min_confidence: float | None = None,
    by: str | None = None,
    reading: SequenceReading | None = None,
    output: Output | None = None,
    running: Running | None = None,
) -> None:
    """Find what happens in which order. Support counts sequences, such as customers.

    Args:
        resolution: Round times down to this duration, such as 1d: a day's items are one event.
        kind: Which of the frequent patterns; all unless given.
        where: A condition on the pattern, such as "'pc' in items".
        rules: Show rules, "this, then that", with their confidence, lift and delay.
        min_confidence: For --rules: the least share of the left side's sequences that go on so.
        by: For --rules: the measure that --top ranks by, such as own_lift; lift unless given.
    """
    output = checked(output, file)
    if rules and kind not in (None, "all"):
        raise BasketryError("Rules come from all frequent patterns. Leave out --kind or --rules.")
    for_rules = given(min_confidence=min_confidence, by=by)
    if for_rules and not rules:
        raise BasketryError(f"{_first_flag(for_rules)} is for rules. Add --rules.")
    data = _read(file, reading or SequenceReading(), resolution)
    keywords = given(limits, timing, running, where=where, top=top)
    if rules:
        deliver(bk.sequence_rules.stream(data, **keywords, **for_rules), output)
    else:
        deliver(bk.sequences.stream(data, **keywords, **given(kind=kind)), output)


def _read(file: str, reading: SequenceReading, resolution: str | None) -> "bk.Histories":
    table_flags = given(replace(reading, layout=None, encoding=None, attributes=None))
    if reading.layout in _LINE_LAYOUTS and table_flags:
        raise BasketryError(
            f"{_first_flag(table_flags)} is for tables, not for --layout {reading.layout}."
        )
    if table_flags or reading.layout not in (None, *_LINE_LAYOUTS):
        return bk.histories(read(file, reading), resolution=resolution)
    return bk.histories(file, resolution=resolution, **given(reading))


def _first_flag(keywords: dict[str, Any]) -> str:
    return "--" + next(iter(keywords)).replace("_", "-")
