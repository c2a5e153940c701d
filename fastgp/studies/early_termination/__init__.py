"""Park, Kim and McKay, "Cutting Evaluation Costs: An Investigation into Early Termination"."""
