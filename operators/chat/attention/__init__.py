"""Which conversation a message is in, and how much it matters to each character."""
