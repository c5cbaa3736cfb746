"""Records and rows of the mind processor."""
