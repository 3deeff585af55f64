"""The keywords that call for this package, which is imported only if they do."""

from typing import Any, NamedTuple

from basketry.query.thresholds import varies


class ScopeKeywords(NamedTuple):
    min_support: Any
    min_count: Any
    levels: Any
    strategy: Any
    passage: Any

    @property
    def has_support(self) -> bool:
        return self.min_support is not None or self.min_count is not None

    @property
    def are_used(self) -> bool:
        by_level = (self.levels, self.strategy, self.passage)
        return varies(self.min_support, self.min_count) or any(one is not None for one in by_level)
