"""Formulas fitted to tables, and the files that hold them."""
