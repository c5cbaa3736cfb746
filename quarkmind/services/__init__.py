"""What the commands and the console do, apart from how they show it."""
