"""The help desk: a question that no person takes up is offered to the character, once."""
