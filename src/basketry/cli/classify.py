"""`basketry classify`."""

from dataclasses import dataclass, replace

from cyclopts import Group, Parameter

from basketry.cli.messages import say
from basketry.cli.models import Keeping
from basketry.cli.options import Output, Running, given
from basketry.cli.output import checked, deliver, stream_of
from basketry.cli.records import TableReading, TableSource
from basketry.errors import BasketryError


@Parameter(name="*", group=Group("Learning", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Learning:
    target: str | None = None
    """The column of classes. Rows where it is empty are not learnt from."""

    columns: list[str] | None = None
    """A column that rules may test. Repeat the flag for several; all unless given."""

    tokens: str | None = None
    """Classify by the words in this one column of text, or by the items in its lists."""

    min_support: list[str] | None = None
    """The least share of a class's rows behind its rules: 0.01 for all, or spam=0.005 for one."""

    max_length: int | None = None
    """The most conditions in a rule; up to 3 unless given."""

    max_rules: int | None = None
    """The most rules; 200 unless given."""

    max_bins: int | None = None
    """The most ranges that a numeric column is cut into; 16 unless given."""


def classify(
    file: TableSource,
    /,
    *,
    learning: Learning | None = None,
    keeping: Keeping | None = None,
    reading: TableReading | None = None,
    output: Output | None = None,
    running: Running | None = None,
) -> None:
    """Learn a list of rules that predicts a column, or apply a saved one to a table's rows."""
    from basketry.apply.classifying.decision_list import DecisionList
    from basketry.apply.classifying.labelled_tables import classify_table, learn_from_table
    from basketry.data.options import Options

    keeping, keywords, options = keeping or Keeping(), given(learning), Options(**given(reading))
    output = checked(output, file)
    keeping.check(file, output, keywords)
    if keeping.model:
        predictions = classify_table(DecisionList.load(keeping.model), file, options)
        deliver(stream_of(predictions), output)
        return
    if "target" not in keywords:
        raise BasketryError("Name the column to predict with --target, or give a saved --model.")
    if "min_support" in keywords:
        keywords["min_support"] = _supports(keywords["min_support"])
    model = learn_from_table(file, options, **keywords, **given(running))
    if keeping.save:
        model.save(keeping.save)
        say(f"The model is saved to {str(keeping.save)!r}.")
    if output.format == "table" and output.show is None:
        output = replace(output, show=len(model.rules))
    deliver(stream_of(model.rules), output)


def _supports(texts: list[str]) -> float | dict[str, float]:
    try:
        if len(texts) == 1 and "=" not in texts[0]:
            return float(texts[0])
        return {label: float(share) for label, share in (text.rsplit("=", 1) for text in texts)}
    except ValueError:
        raise BasketryError(
            f"--min-support takes one share, or one for each class as in spam=0.01. Got {texts}."
        ) from None
