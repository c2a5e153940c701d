"""Timing fastgp beside its peers. Both `fastgp speed` and bench/ are built on this."""
