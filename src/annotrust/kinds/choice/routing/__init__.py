"""Where to spend the next labels."""
