"""Mining across the levels of a taxonomy, and with a threshold for each item."""
