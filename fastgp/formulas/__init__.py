"""The search behind the symbolic regressor: fitted constants, and a front of size and error."""
