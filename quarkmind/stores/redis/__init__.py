"""The deployed store: tables, offsets, outboxes and spending, in Redis."""
