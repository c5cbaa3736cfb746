"""A game's review, and the index of a folder of them, as self-contained HTML pages."""
