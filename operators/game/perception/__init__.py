"""What a frame shows: fights, moments and phases."""
