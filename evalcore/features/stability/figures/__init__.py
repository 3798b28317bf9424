"""The figures of stability, shipping and exploring."""
