"""`sequences` and `sequence_rules`, with their plans and their search for the best."""
