"""Reminders: reading the request, keeping the timer, and what is said about it."""
