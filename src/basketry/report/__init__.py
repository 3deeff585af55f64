"""Plots of results, and the report page."""
