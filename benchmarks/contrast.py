"""What `contrast` finds between incomes in Complete Journey, with true and with shuffled labels.

The baskets are those of the 801 households with a known income, and the items are product types.
Each of ten shuffles deals the incomes out among the households anew, so that every finding is
false. Incomes come as the data's twelve ranges, some with few households, and as two halves.
"""

from dataclasses import replace

import numpy as np

import basketry as bk
from benchmarks.journey import journey_lines, journey_table
from benchmarks.tables import Table, print_machine, seconds
from benchmarks.timing import timed

SHUFFLES = 10
LOWER = ["Under 15K", "15-24K", "25-34K", "35-49K"]


def main() -> None:
    print_machine()
    households = journey_table("demographics").select("household_id", "income")
    lines = journey_lines().join(households, on="household_id", maintain_order="left")
    tx = bk.transactions(lines, basket="basket_id", item="product_type", customer="household_id")
    # Customers are numbered in the order in which they first appear.
    ranges = lines.unique("household_id", maintain_order=True)["income"].to_numpy()
    halves = np.where(np.isin(ranges, LOWER), "under 50K", "50K or more")
    columns = ("True labels", "Shuffles with none", "Most in a shuffle", "Time")
    table = Table({"Incomes": -10, "Tested by": -9, **dict.fromkeys(columns, 7)})
    for name, incomes in (("2 halves", halves), ("12 ranges", ranges)):
        for unit, baskets in (("household", tx), ("basket", replace(tx, customers=None))):
            table.row(name, unit, *_figures(baskets, incomes, tx.customers))


def _figures(tx: bk.Transactions, incomes: np.ndarray, owners: np.ndarray) -> list[object]:
    shuffles = (np.random.default_rng(seed).permutation(incomes) for seed in range(SHUFFLES))
    false = [len(bk.contrast(tx, by=labels[owners])) for labels in shuffles]
    true = timed(lambda: bk.contrast(tx, by=incomes[owners]))
    return [true.found, f"{false.count(0)} of {SHUFFLES}", max(false), seconds(true.seconds)]


if __name__ == "__main__":
    main()
