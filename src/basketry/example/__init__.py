"""A synthetic shop to try basketry on. Every sale, customer and price in it is made up.

Products fall into baskets independently, each by its popularity. The patterns listed here are
then planted on top, so that they are all there is to find.
"""

from basketry.example.files import write
from basketry.example.planted import (
    CATEGORIES_TOGETHER,
    FOLLOW_UPS,
    REGIONAL,
    TOGETHER,
    Bundle,
    FollowUp,
)
from basketry.example.shop import products, sales

__all__ = [
    "CATEGORIES_TOGETHER",
    "FOLLOW_UPS",
    "REGIONAL",
    "TOGETHER",
    "Bundle",
    "FollowUp",
    "products",
    "sales",
    "write",
]
