"""Making runs smaller, and joining them."""
