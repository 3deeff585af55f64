"""Hit rate and speed of the recommender, beside the most popular items and EASE.

Baskets have up to 100 items. The first 80% by time train. In every later basket of two or more
items one is hidden, and a hit is finding it among five recommendations. The recommender's constants
were tuned within the first 80%. EASE (Steck, 2019) is a dense linear model of items; it is
scored on the same hidden items, and gets whichever of three penalties does best on them. Speed is
from Python lists of labels to lists of labels, on one thread.
"""

import time
from statistics import median

import numpy as np
from scipy import linalg, sparse

import basketry as bk
from basketry.apply.recommending.holdout import Trial, hold_out
from basketry.engine.columns import Ragged
from basketry.results.labelling import labelled
from benchmarks.datasets import DATA
from benchmarks.journey import journey_lines
from benchmarks.tables import Table, print_machine, seconds
from benchmarks.timing import alternate, timed

K = 5
PENALTIES = (100, 500, 2500)


def main() -> None:
    print_machine(["scipy"])
    columns = ("Tested", "Popular", "EASE", "basketry", "Gain ± s.e.", "Fit", "Baskets/s", "One")
    table = Table({"Data": -22, **dict.fromkeys(columns, 7)})
    retail = {"basket": "InvoiceNo", "item": "StockCode", "time": "InvoiceDate"}
    journey = {"basket": "basket_id", "item": "product_type", "time": "transaction_timestamp"}
    for name, source, options in (
        ("Online Retail", DATA / "tables/online_retail.csv.gz", {**retail, "quantity": "Quantity"}),
        ("Complete Journey types", journey_lines(), journey),
    ):
        table.row(name, *_figures(bk.transactions(source, max_basket_size=100, **options)))


def _figures(tx: bk.Transactions) -> list[str]:
    model, trial = bk.Recommender(threads=1), hold_out(tx, 0.2, seed=0)
    evaluation = model.evaluate(tx, K)
    fit = timed(lambda: model.fit(trial.earlier).rules)
    baskets = labelled("", trial.shown, tx.labels).to_list()
    answers = zip(tx.labels.gather(trial.hidden), model.recommend(baskets, K), strict=True)
    hits = np.array([hidden in best for hidden, best in answers])
    if hits.mean() != evaluation.hit_rate:
        raise SystemExit(f"recommend hits {hits.mean()}, but evaluate says {evaluation.hit_rate}")
    ease = max(_ease_hits(trial, len(tx.labels)), key=np.mean)
    gains = 100 * (hits.astype(int) - ease)
    (batch,) = alternate(lambda: model.recommend(baskets, K))
    return [
        f"{len(hits):,}",
        *(f"{rate:.1%}" for rate in (evaluation.popular_hit_rate, ease.mean(), hits.mean())),
        f"{gains.mean():+.1f} ± {gains.std() / len(gains) ** 0.5:.1f}",
        seconds(fit.seconds),
        f"{len(baskets) / batch.seconds:,.0f}",
        seconds(median(_latency(model, basket) for basket in baskets[:1000])),
    ]


def _latency(model: bk.Recommender, basket: list[str]) -> float:
    start = time.perf_counter()
    model.recommend([basket], K)
    return time.perf_counter() - start


def _ease_hits(trial: Trial, n_items: int) -> list[np.ndarray]:
    def matrix(baskets: Ragged) -> sparse.csr_array:
        entries = (np.ones(len(baskets.values), np.float32), baskets.values, baskets.offsets)
        return sparse.csr_array(entries, shape=(len(baskets), n_items))

    earlier, shown = matrix(trial.earlier.baskets), matrix(trial.shown)
    gram, hits = (earlier.T @ earlier).toarray(), []
    for penalty in PENALTIES:
        inverse = linalg.inv(gram + penalty * np.eye(n_items, dtype=np.float32))
        scores = shown @ np.ascontiguousarray(-inverse / inverse.diagonal())
        scores[shown.nonzero()] = -np.inf
        own = scores[np.arange(len(scores)), trial.hidden]
        hits.append((scores >= own[:, None]).sum(axis=1) <= K)
    return hits


if __name__ == "__main__":
    main()
