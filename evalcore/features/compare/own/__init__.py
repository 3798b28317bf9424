"""Grading the rankings that the user's own model produced elsewhere."""
