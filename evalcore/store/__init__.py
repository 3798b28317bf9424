"""The folder on disk that keeps a study's inputs and results."""
