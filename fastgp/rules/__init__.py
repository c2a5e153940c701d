"""Ordered lists of rules, and the ant colony that learns them."""
