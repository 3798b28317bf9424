"""What differs between runs or versions of item vectors, and how much of that is only rotation."""
