"""Exact full ranks, per-case metrics and their intervals."""
