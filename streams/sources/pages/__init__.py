"""The files that a character answers from."""
