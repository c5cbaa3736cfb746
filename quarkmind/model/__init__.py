"""Records, topics and table rows: the nouns that every other layer shares."""
