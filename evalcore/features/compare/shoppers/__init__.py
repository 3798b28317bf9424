"""What candidates recommend to single test users."""
