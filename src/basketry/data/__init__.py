"""Transactions, and the readers that make them from what users have."""
