"""What pages, commands and notebooks share: for each feature, its jobs and its result."""
