"""Formats for other programs: Excel workbooks, GraphML and PMML."""
