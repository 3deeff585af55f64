"""Accuracy, size and fitting time of the rule classifier on Adult, beside two tree models.

The 32,561 labelled rows are split 70/30 at random, five times. The classifier has its defaults and
takes the frame as it is. The defaults were chosen on other splits of the same rows.
"""

from statistics import mean

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

import basketry as bk
from benchmarks.datasets import DATA
from benchmarks.tables import Table, print_machine, seconds
from benchmarks.timing import timed


def main() -> None:
    print_machine(["scikit-learn"])
    adult = pl.read_csv(DATA / "tables/adult.csv.gz", null_values="NA").drop_nulls("income")
    X, y = adult.drop("income"), adult["income"].to_numpy()
    bk.RuleClassifier().fit(X[:500], y[:500])
    columns = ("Majority", "Tree, 200 leaves", "Boosting", "basketry", "Rules", "Fit")
    table = Table({"Split": -5, **dict.fromkeys(columns, 7)})
    runs = []
    for seed in range(5):
        runs.append(_figures(X, y, seed))
        table.row(seed, *_cells(*runs[-1]))
    table.row("Mean", *_cells(*map(mean, zip(*runs, strict=True))))


def _figures(X: pl.DataFrame, y: np.ndarray, seed: int) -> list[float]:
    train, test = train_test_split(np.arange(len(y)), test_size=0.3, random_state=seed)
    model = bk.RuleClassifier(threads=1)
    fit = timed(lambda: model.fit(X[train], y[train]).rules_)
    numbers = X.to_dummies(pl.selectors.string()).to_numpy()
    peers = (
        DecisionTreeClassifier(max_leaf_nodes=200, random_state=0),
        HistGradientBoostingClassifier(random_state=0),
    )
    scores = [peer.fit(numbers[train], y[train]).score(numbers[test], y[test]) for peer in peers]
    return [(y[test] == "small").mean(), *scores, model.score(X[test], y[test]), *fit[::-1]]


def _cells(*figures: float) -> list[str]:
    *scores, n_rules, time = figures
    return [*(f"{score:.1%}" for score in scores), f"{n_rules:.0f}", seconds(time)]


if __name__ == "__main__":
    main()
