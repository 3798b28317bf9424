"""Neighbours, moments and alignment of tables of vectors, which the health check and stability share."""
