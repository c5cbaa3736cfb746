"""Reading and changing a character's state from outside its processors."""
