"""The verbs, one a file. Each stores what it is given and runs a workflow."""
