"""What all commands share: their common flags, and how answers, progress and errors are printed."""
