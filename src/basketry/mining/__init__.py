"""The public verbs: validate, plan, run a search and hand its chunks to a sink."""
