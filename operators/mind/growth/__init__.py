"""How a character's disposition changes."""
