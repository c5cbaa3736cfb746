"""The commands that people give a character, on any platform."""
