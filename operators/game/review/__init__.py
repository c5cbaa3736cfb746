"""Reviews and drills."""
