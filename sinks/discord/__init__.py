"""What characters do on Discord."""
