"""Where decisions take effect."""
