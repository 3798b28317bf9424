"""What candidates rank first for a single test user or query."""
