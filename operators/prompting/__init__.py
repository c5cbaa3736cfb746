"""Writing prompts and reading answers."""
