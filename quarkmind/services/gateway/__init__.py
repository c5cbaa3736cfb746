"""The `discord` role: a bot for each character, between Discord and the topics."""
