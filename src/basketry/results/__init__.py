"""Mined patterns as columns, with their measures, displays and files."""
