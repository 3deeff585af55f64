"""How much work a search may take when the user gave no threshold.

The commonest patterns are usually found in a few passes over the data. But where long sequences
draw on few items, countless patterns tie for the highest count, and if hardly any of them is closed
or meets a `where`, no known method finds those that do in reasonable time.

Work is the search's own estimate, not the clock, so a busy machine does not refuse more.
"""

from dataclasses import dataclass

from basketry.errors import BasketryError

# In rough nanoseconds. On public click streams and the synthetic shop, the hardest of the usual
# requests took less than a tenth of this.
_LEAST_WORK = 3 * 10**9
_WORK_PER_ENTRY = 3000
_USUAL_TOP = 1000


@dataclass(eq=False)
class Allowance:
    left: float = float("inf")

    @classmethod
    def for_top(cls, top: int, n_entries: int, threads: int) -> "Allowance":
        """Further threads may run ahead in vain, so each brings a share of its own."""
        return cls((_LEAST_WORK + _WORK_PER_ENTRY * n_entries) * -(-top // _USUAL_TOP) * threads)

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise BasketryError(
                "No support was given, and the commonest patterns that meet the request lie behind "
                "too many that do not. Narrow the search with max_gap (1 gives adjacent items, as "
                "in motifs), or ask for kind='all' with a max_length. To search for as long as it "
                "takes, give min_support or min_count together with top."
            )
