"""What a search is asked to solve."""
