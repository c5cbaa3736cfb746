"""Brings rows of format 1 to format 2. Records need none: their new fields have defaults."""
