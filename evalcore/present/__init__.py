"""A result's sections, and the renderers that draw them as text, in a notebook and in a report."""
