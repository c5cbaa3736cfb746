"""A ladder game, through what the client tells any program that asks."""
