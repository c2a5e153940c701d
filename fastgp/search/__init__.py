"""The generation loop, and the breeding of trees."""
