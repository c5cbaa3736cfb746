"""From a message that is owed an answer to the mind's intent: bursts, limits and decisions."""
