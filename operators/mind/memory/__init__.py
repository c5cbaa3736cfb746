"""What a character remembers, and how it finds it again."""
