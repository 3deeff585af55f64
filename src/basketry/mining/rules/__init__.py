"""`rules`: plan the search, split itemsets into rules, and select among them."""
