"""DiscordChatExporter files."""
