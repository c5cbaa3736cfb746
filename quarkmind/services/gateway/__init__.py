"""Runs a bot for each character, between its chat platform and the topics."""
