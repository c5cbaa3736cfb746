"""From a description to a character file."""
