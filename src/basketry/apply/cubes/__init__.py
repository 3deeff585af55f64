"""`cube`, and the gradients between its cells."""
