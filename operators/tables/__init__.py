"""How a table is declared, and the one piece of code that serves each of its rules."""
