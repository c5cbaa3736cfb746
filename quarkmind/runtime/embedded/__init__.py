"""The embedded runner: one process, on SQLite."""
