"""What a replay of exported chat adds up to, and what a month of it would cost."""
