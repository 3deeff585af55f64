"""Numba kernels and their drivers: integers in flat arrays, with no label, frame or file."""
