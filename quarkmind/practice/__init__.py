"""The practice model: a small seeded stand-in for StarCraft II, with Terran on both sides."""
