"""A model's rolling summary of each channel where it will be read."""
