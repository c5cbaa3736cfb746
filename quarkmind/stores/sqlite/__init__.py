"""Tables and the topic log of embedded mode, in one SQLite file."""
