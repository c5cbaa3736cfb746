"""The commands about StarCraft II."""
