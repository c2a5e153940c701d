"""Turns small Python functions into formulas, by running them on symbols down every branch."""
