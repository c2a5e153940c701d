"""Running programs on data: predictions, losses and termination rules."""
