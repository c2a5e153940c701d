"""Grammars in Backus-Naur form, and the trees that they derive."""
