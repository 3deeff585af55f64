"""`contrast`: segments, and the tests of their differences."""
