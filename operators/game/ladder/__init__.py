"""What the coach can do in a ladder game, knowing only names, races and the clock."""
