"""A game's review as one self-contained HTML page."""
