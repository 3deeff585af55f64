"""The itemset search. `search` drives it from Python; `walk` explains how it works."""
