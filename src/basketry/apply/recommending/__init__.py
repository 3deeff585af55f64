"""`Recommender`: its rules, their evidence, and its test on later baskets."""
