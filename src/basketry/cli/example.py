"""`basketry example`."""

import shlex

import basketry as bk
from basketry.cli.messages import say


def example(folder: str = "shop", /, *, baskets: int = 20_000, seed: int = 0) -> None:
    """Write the sales and products of a synthetic shop, to try the other commands on.

    Args:
        folder: Where the files go; shop unless given.
        baskets: How many baskets to make; 20000 unless given.
        seed: Another number gives other sales.
    """
    written = bk.example.write(folder, baskets, seed=seed)
    sales = shlex.quote(str(written / "sales.csv"))
    say(
        f"Wrote a synthetic shop to {str(written)!r}: sales.csv and products.csv. Try:\n"
        f"  basketry rules {sales} --basket basket --item product",
        reword=False,
    )
