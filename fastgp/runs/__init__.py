"""Many runs: spreading them over cores, keeping them, and comparing them."""
