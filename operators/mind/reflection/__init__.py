"""Background work: scoring memories, and drawing insights from them."""
