"""The experiments of the paper that a comparison alone does not answer."""
