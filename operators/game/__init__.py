"""StarCraft II: moments, advice and compliance."""
