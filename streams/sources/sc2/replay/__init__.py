"""From `.SC2Replay` files to frames."""
