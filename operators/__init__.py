"""Where records become decisions, with no I/O and no wall clock."""
