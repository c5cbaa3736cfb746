"""Character cards, as other chat programs save them."""
