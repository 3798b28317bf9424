"""One folder for each thing that a user can ask: its numerics, jobs, result, figures, verb and command."""
