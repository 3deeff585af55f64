"""Errors that are caught both as basketry's and as the kind that mlxtend raises."""

from basketry.errors import BasketryError


class BadValueError(BasketryError, ValueError):
    pass


class MissingArgumentError(BasketryError, TypeError):
    pass


class UnknownKeyError(BasketryError, KeyError):
    __str__ = BasketryError.__str__  # KeyError would put the message in quotes.
