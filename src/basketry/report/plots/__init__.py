"""Plotly figures of baskets and results."""
