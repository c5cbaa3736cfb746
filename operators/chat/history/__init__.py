"""The latest lines of each channel."""
