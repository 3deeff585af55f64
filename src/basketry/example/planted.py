"""The patterns that are planted in the synthetic shop."""

from typing import NamedTuple


class Bundle(NamedTuple):
    """Things that some shoppers come for together, though they may forget one."""

    items: tuple[str, ...]
    """Products, or categories from which each shopper picks a product."""

    share: float
    """The fraction of baskets, in the region if one is named, that set out to hold them."""

    region: str | None = None


class FollowUp(NamedTuple):
    """A product that brings its buyer back for another on their next day at the shop."""

    first: str
    then: str
    chance: float


TOGETHER = (
    Bundle(("tomatoes", "mozzarella", "basil"), 0.030),
    Bundle(("beef burgers", "burger buns"), 0.028),
    Bundle(("tortilla chips", "salsa"), 0.026),
    Bundle(("nappies", "baby wipes"), 0.024),
    Bundle(("curry paste", "coconut milk", "basmati rice"), 0.022),
    Bundle(("gin", "tonic water"), 0.020),
    Bundle(("strawberries", "whipping cream"), 0.020),
    Bundle(("bagels", "cream cheese", "smoked salmon"), 0.018),
    Bundle(("flour", "sugar", "baking powder"), 0.016),
    Bundle(("red wine", "brie", "crackers"), 0.015),
    Bundle(("scones", "strawberry jam"), 0.014),
    Bundle(("white rum", "limes", "mint"), 0.012),
)

CATEGORIES_TOGETHER = (Bundle(("Pasta", "Pasta sauces"), 0.08),)

REGIONAL = (Bundle(("sun cream", "ice lollies"), 0.06, region="Coast"),)

FOLLOW_UPS = (
    FollowUp("coffee machine", "coffee capsules", 0.8),
    FollowUp("coffee capsules", "descaler", 0.4),
    FollowUp("barbecue grill", "charcoal", 0.7),
    FollowUp("water filter jug", "filter cartridges", 0.6),
)
