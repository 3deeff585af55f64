"""Splits a search by groups of items, for baskets on disk and on a cluster alike."""
