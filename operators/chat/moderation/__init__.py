"""What moderators tell a character, and what it tells them."""
