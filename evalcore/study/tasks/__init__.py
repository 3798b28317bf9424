"""The definitions of jobs, one topic a file. Heavy imports stay inside the functions."""
