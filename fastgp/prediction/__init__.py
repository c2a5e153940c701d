"""Run prediction: what runs record, policies that abandon them, and how those are learned."""
