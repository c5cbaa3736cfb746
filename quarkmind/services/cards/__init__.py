"""From a character card to a character file."""
