"""`basketry inspect`."""

from basketry.cli.options import Reading, Source, read


def inspect(file: Source, /, *, reading: Reading | None = None) -> None:
    """Say what a file holds: what was read and dropped, basket sizes, top items and thresholds."""
    summary = str(read(file, reading).summary())
    # Only this phrase is reworded: other lines hold labels, which may look like keywords.
    print(summary.replace("; max_basket_size ", "; --max-basket-size "), flush=True)
