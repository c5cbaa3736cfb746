"""The help desk: a question that no person takes up is offered to the character, once.

What it cannot answer goes to people, and into the list of pages to write.
"""
