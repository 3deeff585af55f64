"""Files that are read in batches, so that they need not fit in memory."""
