"""Making candidates from the user's own data."""
