"""Transactions that stay in their files until somebody needs all baskets at once."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from basketry.data.attributes import aggregates
from basketry.data.encoding import look_up
from basketry.data.files import explaining_faults
from basketry.data.large.catalogue import Catalogue
from basketry.data.large.recipe import Recipe
from basketry.data.model import Origin, Transactions
from basketry.data.reading import capped, described, read_source
from basketry.engine.columns import Ragged, concat_columns, slices_of
from basketry.engine.spans import Ints
from basketry.errors import BasketryError
from basketry.free_memory import free_memory

if TYPE_CHECKING:
    from basketry.data.summary import Summary

BATCH_BYTES = 8 << 20

# Measured: the peak memory of the readers, for each byte of text.
_TABLE_FACTOR = 8
_LINES_FACTOR = 16
# Item codes, and the search's own copies of them, for each byte of a file of short labels.
_MINING_FACTOR = 6
# A table is read several times faster whole than in batches, so it is if it takes only this much.
_ROOMY_SHARE = 0.5
_FIELDS = {field.name for field in fields(Transactions)}
_OPTION_OF = {
    "weights": "weight",
    "customers": "customer",
    "times": "time",
    "time_unit": "time",
}


class LargeFile(Transactions):
    """A scan fills in the labels and counts. The first use of a field that is still unknown loads
    the baskets, and turns this object into plain Transactions.
    """

    recipe: Recipe

    def __init__(self, recipe: Recipe) -> None:
        absent = (name for name, option in _OPTION_OF.items() if option not in recipe.options.given)
        vars(self).update(dict.fromkeys(absent), recipe=recipe)
        if not recipe.has_ids:
            vars(self)["ids"] = None

    def __getattribute__(self, name: str) -> Any:
        if name in _FIELDS and name not in vars(self):
            self.load()
        return object.__getattribute__(self, name)

    @property
    def bytes_to_load(self) -> int:
        """About the most that loading and mining take."""
        size = self.recipe.size
        if self.recipe.tables:
            return size * _TABLE_FACTOR
        return size * _MINING_FACTOR + min(size, BATCH_BYTES) * _LINES_FACTOR

    def scan(
        self,
        keep: Callable[[Ragged, Ints | None], object] | None = None,
        batch_bytes: int = BATCH_BYTES,
        scratch: Path | None = None,
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> Ints:
        """Hand the baskets and weights to `keep`, as item numbers. Returns each number's code."""
        recipe, options = self.recipe, self.recipe.options
        catalogue, by_item = Catalogue(recipe.origin), None
        needs_whole_items = bool(aggregates(options.attributes))
        n_batches = recipe.size // batch_bytes + 2
        for done, batch in enumerate(recipe.batches(batch_bytes, scratch), 1):
            on_progress(min(done / n_batches, 1))
            tx = capped(batch.tx, options.max_basket_size)
            baskets = catalogue.add(batch._replace(tx=tx))
            needs_whole_items |= batch.names is not None
            if keep is not None:
                keep(baskets, tx.weights)
        if needs_whole_items:
            by_item = Catalogue(Origin())
            for batch in recipe.batches(batch_bytes, scratch, by_item=True):
                by_item.add(batch)
        items = described(*catalogue.items(by_item), options)
        codes: Ints = items.baskets.values
        counts = np.zeros(len(items.labels), np.int64)
        counts[codes] = catalogue.counts
        known = {name: getattr(items, name) for name in _FIELDS - {"baskets", "ids", *_OPTION_OF}}
        known |= {"counts": counts, "sizes": catalogue.sizes, "total": int(catalogue.sizes.sum())}
        vars(self).update(known | vars(self))
        return codes

    def load(self) -> None:
        recipe = self.recipe
        # Short of this, even the item codes alone may not fit.
        if self.bytes_to_load > _MINING_FACTOR * free_memory():
            raise BasketryError(
                f"This needs all baskets of {recipe.origin.source} in memory, and they do not fit. "
                "itemsets, count_itemsets and rules can mine them from disk."
            )
        if recipe.tables:
            recipe.check_unchanged()
            vars(self).update(vars(_read_whole(recipe)) | vars(self))
        else:
            vars(self)["baskets"] = self._joined_batches()
        del vars(self)["recipe"]
        object.__setattr__(self, "__class__", Transactions)

    def _joined_batches(self) -> Ragged:
        parts: list[Ragged] = []
        codes = self.scan(lambda baskets, _: parts.append(baskets))
        baskets: Ragged = concat_columns(parts)
        for first, stop in slices_of(baskets):
            values = baskets.values[baskets.offsets[first] : baskets.offsets[stop]]
            values[:] = look_up(codes, values)
        return baskets

    def _scanned(self) -> Transactions:
        if "total" not in vars(self):
            if self.recipe.tables and self.bytes_to_load < _ROOMY_SHARE * free_memory():
                self.load()
            else:
                self.scan()
        return self

    def __len__(self) -> int:
        return self._scanned().total

    def item_counts(self) -> dict[str | int, int]:
        return Transactions.item_counts(self._scanned())

    def summary(self) -> "Summary":
        from basketry.data.summary import summarize

        if self.bytes_to_load > free_memory():
            return summarize(self._scanned(), ladder=[])
        self.load()
        return self.summary()

    def __repr__(self) -> str:
        if "total" in vars(self):
            return super().__repr__()
        return f"<Transactions: {self.recipe.origin.source}, not read yet>"


def _read_whole(recipe: Recipe) -> Transactions:
    options, paths = recipe.options, [file.path for file in recipe.files]
    with explaining_faults(paths[0]):
        tx, names = read_source(paths, options)
    return capped(described(tx, names, options), options.max_basket_size)
