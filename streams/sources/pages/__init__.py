"""The files and sites that a character answers from."""
