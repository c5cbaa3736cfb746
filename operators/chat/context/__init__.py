"""What the mind is shown of a channel."""
