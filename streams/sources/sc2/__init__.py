"""StarCraft II replays and running games."""
