"""Generating the synthetic shop's products and sales."""

from datetime import date
from importlib.resources import files

import numpy as np
import polars as pl

from basketry.arguments import whole_number
from basketry.example.planted import (
    CATEGORIES_TOGETHER,
    FOLLOW_UPS,
    REGIONAL,
    TOGETHER,
    Bundle,
    FollowUp,
)

_REGIONS = {
    "High Street": "City",
    "Station": "City",
    "Harbour": "Coast",
    "Promenade": "Coast",
    "Market Square": "Country",
}
_FIRST_DAY = date(2025, 1, 1)
_DAYS = 365
_VISITS_PER_CUSTOMER = 16
_FIRST_CUSTOMER = 1001
_MEAN_PICKS = 5
_REMEMBERED = 0.88
_ONLY_ONE = 0.7


def products() -> pl.DataFrame:
    """The synthetic catalogue: `product`, `department`, `category`, `price` and `profit`.

    Departments hold categories, which hold products. A few products are sold at a loss.
    """
    return _catalogue().drop("popularity")


def sales(baskets: int = 20_000, *, seed: int = 0) -> pl.DataFrame:
    """A year of synthetic sales in date order, one row for each product in a basket.

    The columns are `basket`, `date`, `customer`, `store`, `region`, `product`, `quantity` and
    `price`. The same arguments give the same rows.
    """
    rng = np.random.default_rng(whole_number("seed", seed, least=0))
    visits = _visits(whole_number("baskets", baskets), rng)
    catalogue = _catalogue()
    parts = [_everyday_lines(visits, catalogue, rng)]
    for bundle in (*TOGETHER, *CATEGORIES_TOGETHER, *REGIONAL):
        parts += _bundle_lines(bundle, visits, catalogue, rng)
    lines = pl.concat(parts)
    next_visits = _next_visits(visits)
    for follow_up in FOLLOW_UPS:
        lines = pl.concat([lines, _follow_up_lines(follow_up, lines, next_visits, rng)])
    lines = lines.unique().sort("basket", "product")
    return (
        visits.join(lines, on="basket", maintain_order="right")
        .with_columns(quantity=rng.geometric(_ONLY_ONE, len(lines)))
        .join(catalogue.select("product", "price"), on="product", maintain_order="left")
    )


def _catalogue() -> pl.DataFrame:
    return pl.read_csv(files(__package__).joinpath("catalogue.csv").read_bytes())


def _visits(n: int, rng: np.random.Generator) -> pl.DataFrame:
    """One row for each basket. Some customers come more often, and each keeps to one store."""
    n_customers = max(1, n // _VISITS_PER_CUSTOMER)
    loyalty = rng.gamma(3, size=n_customers)
    customers = rng.choice(n_customers, n, p=loyalty / loyalty.sum())
    stores = rng.integers(len(_REGIONS), size=n_customers)[customers]
    return pl.DataFrame(
        {
            "basket": np.arange(1, n + 1),
            "date": np.datetime64(_FIRST_DAY) + np.sort(rng.integers(_DAYS, size=n)),
            "customer": _FIRST_CUSTOMER + customers,
            "store": pl.Series(list(_REGIONS)).gather(stores),
            "region": pl.Series(list(_REGIONS.values())).gather(stores),
        }
    )


def _pick(baskets: pl.Series, choices: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """One product for each entry of `baskets`, drawn by popularity."""
    popularity = choices["popularity"].to_numpy()
    picks = rng.choice(len(choices), len(baskets), p=popularity / popularity.sum())
    return pl.DataFrame([baskets, choices["product"].gather(picks)])


def _everyday_lines(
    visits: pl.DataFrame, catalogue: pl.DataFrame, rng: np.random.Generator
) -> pl.DataFrame:
    sizes = 1 + rng.poisson(_MEAN_PICKS - 1, len(visits))
    return _pick(visits["basket"].gather(np.repeat(np.arange(len(visits)), sizes)), catalogue, rng)


def _bundle_lines(
    bundle: Bundle, visits: pl.DataFrame, catalogue: pl.DataFrame, rng: np.random.Generator
) -> list[pl.DataFrame]:
    eligible = visits.filter(region=bundle.region) if bundle.region else visits
    shoppers = _some(eligible["basket"], bundle.share, rng)
    return [
        _pick(
            _some(shoppers, _REMEMBERED, rng),
            catalogue.filter((pl.col("product") == name) | (pl.col("category") == name)),
            rng,
        )
        for name in bundle.items
    ]


def _next_visits(visits: pl.DataFrame) -> pl.DataFrame:
    """Each basket beside its customer's first basket on a later day, if there is one."""
    days = visits.unique(["customer", "date"], keep="first", maintain_order=True)
    days = days.select("customer", "date", next=pl.col("basket").shift(-1).over("customer"))
    return visits.join(days, on=["customer", "date"], maintain_order="left").drop_nulls("next")


def _follow_up_lines(
    follow_up: FollowUp, lines: pl.DataFrame, next_visits: pl.DataFrame, rng: np.random.Generator
) -> pl.DataFrame:
    bought = lines.filter(product=follow_up.first)
    returns = next_visits.join(bought, on="basket", how="semi", maintain_order="left")["next"]
    baskets = _some(returns, follow_up.chance, rng).to_frame("basket")
    return baskets.with_columns(product=pl.lit(follow_up.then))


def _some(baskets: pl.Series, chance: float, rng: np.random.Generator) -> pl.Series:
    return baskets.filter(pl.Series(rng.random(len(baskets)) < chance))
