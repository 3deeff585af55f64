"""`itemsets` and `count_itemsets`, with their defaults and their search for the best."""
