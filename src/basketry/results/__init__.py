"""Mined patterns as columns, with their measures, displays and files.

- `table` stores a result, and `patterns` adds what can be done with any. Each kind of result is a
  subclass in a module of its name, such as `rules`.
- `measures` come from a pattern's counts, with `fourfold` and `corrections`. `basket_measures` and
  `simpler_rules` need the baskets.
- `lookup`, `matches` and `drilling` lead from a pattern to its baskets and relatives.
- `labelling`, `objects`, `wording` and `display` turn item codes into Arrow lists, Python lists,
  text and tables.
- `files/` has the formats, and `replacing` writes any file whole or not at all.
"""
