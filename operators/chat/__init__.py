"""Perception and restraint."""
