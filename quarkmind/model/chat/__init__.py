"""Records and rows of the chat processor."""
