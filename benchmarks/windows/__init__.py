"""A windowed count and maximum, written for each engine as its own users would write it."""
