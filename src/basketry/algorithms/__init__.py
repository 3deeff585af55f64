"""The classical methods by name. Each produces the same chunks as the default search."""
