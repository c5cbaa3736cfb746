"""Timers, windows and limits whose state is in tables, so that they survive a restart."""
