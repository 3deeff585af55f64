"""The errors that a user can cause."""


class BasketryError(Exception):
    """Bad input or a bad argument. The message says what came and what to try."""


class TooManyPatterns(BasketryError):  # noqa: N818
    """The search or its result does not fit in `memory_limit`."""
