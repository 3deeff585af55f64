"""Where a result goes: a table for people, every row for a pipe, or a file."""

import sys
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Any

from basketry.arguments import whole_number
from basketry.cli.messages import as_flags, say
from basketry.cli.options import Output
from basketry.errors import BasketryError

if TYPE_CHECKING:
    from basketry.engine.columns import Chunk
    from basketry.mining.streams import Stream
    from basketry.results.display import Listing
    from basketry.results.patterns import Patterns

_TABLE_ROWS = 20
_WIDTH_IN_A_PIPE = 200
_IN_ORDER = ("contrasts", "decision rules", "predictions", "recommendations")


def checked(output: Output | None, source: str) -> Output:
    """The output flags with `format` filled in. Mistakes are refused before any work is done."""
    from basketry.results.files.writing import writer_for

    output = output or Output()
    if output.show is not None:
        whole_number("--show", output.show, least=0)
        if output.output or output.format not in (None, "table"):
            raise BasketryError(
                "--show sets the rows of a table, while files, CSV and JSON get every row. "
                "For only the best, use --top."
            )
    if output.output is None:
        readable = output.show is not None or sys.stdout.isatty()
        return replace(output, format=output.format or ("table" if readable else "csv"))
    if output.format:
        raise BasketryError("Give --format or -o, not both: a file's name sets its format.")
    writer_for(output.output)
    if output.output.exists() and Path(source).exists() and output.output.samefile(source):
        raise BasketryError(f"-o would replace the input, {source!r}. Choose another name.")
    return output


def deliver(stream: "Stream[Any]", output: Output, *, explain: bool = False) -> None:
    """Run a search into its output."""
    if explain:
        _print_explanation(stream, output)
    else:
        _write(stream, output)


def best_by(result: "Patterns") -> list[str]:
    """The columns that put the best rows first; none if the rows are in that order already."""
    settings = result.settings
    if settings.get("top") is not None or settings.get("diverse") or result.noun in _IN_ORDER:
        return []
    if settings.get("negative"):
        return ["fisher_p_negative"]
    return ["lift"] if "lift" in result.standard_columns else list(result.default_order)


def _print_explanation(stream: "Stream[Any]", output: Output) -> None:
    from basketry.mining.explaining import explainable, explanation_of

    explainable(stream)
    rows = _write(stream, output) if output.output else sum(map(len, stream))
    explanation = explanation_of(stream, rows)
    print(replace(explanation, headline=as_flags(explanation.headline)))


def _write(stream: "Stream[Any]", output: Output) -> int:
    """Returns the number of rows."""
    # Unknown columns fail here, before the search.
    stream.empty.sort(*output.sort or ())
    if output.add:
        stream = _with_columns(stream, output.add)
    if output.format == "table":
        _print_table(result := stream.collect(), output.sort or best_by(result), output.show)
        return len(result)
    if output.sort:
        stream = stream_of(stream.collect().sort(*output.sort))
    rows = stream.write(output.output) if output.output else _print_rows(stream, output.format)
    written = f", written to {str(output.output)!r}" if output.output else ""
    say(f"{stream.empty.headline(rows)}{written}")
    for note in (stream.empty if rows else stream.nothing_found()).notes:
        say(note)
    return rows


def stream_of(result: "Patterns") -> "Stream[Any]":
    """A finished result, in the form of a search that finds it."""
    from basketry.mining.streams import Stream

    def chunks() -> Generator["Chunk"]:
        yield result.chunk

    return Stream(result.head(0), chunks, sys.maxsize, ways_out=str, why_empty=str)


def print_listing(listing: "Listing") -> None:
    width = get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_IN_A_PIPE
    rule = "─" if sys.stdout.encoding.lower().startswith("utf") else "-"
    print(*listing.lines(width, rule), sep="\n")


def _with_columns(stream: "Stream[Any]", names: list[str]) -> "Stream[Any]":
    def chunks() -> Generator["Chunk"]:
        with closing(stream.chunks()) as found:
            yield from (stream.empty.with_chunk(one).with_columns(*names).chunk for one in found)

    return replace(stream, empty=stream.empty.with_columns(*names), chunks=chunks)


def _print_table(result: "Patterns", ranking: list[str], rows: int | None) -> None:
    rows = _TABLE_ROWS if rows is None else rows
    shown = result.best(rows, *ranking) if ranking else result.head(rows)
    remarks = [as_flags(note) for note in result.notes]
    if len(shown) < len(result):
        order = f" by {', '.join(ranking)}" if ranking else ""
        remarks.append(
            f"These are the first {rows:,} of {len(result):,}{order}. "
            "Use --show N for more, or -o FILE.csv for all."
        )
    title = as_flags(result.headline(len(result)))
    print_listing(replace(shown.listing(rows), title=title, remarks=remarks))


def _print_rows(stream: "Stream[Any]", form: str | None) -> int:
    from basketry.results.files.writing import write_counted, write_csv, write_json_lines

    writer = write_json_lines if form == "jsonl" else write_csv
    with closing(stream.chunks()) as chunks:
        rows = write_counted(writer, stream.empty, chunks, sys.stdout.buffer)
    sys.stdout.flush()
    return rows
