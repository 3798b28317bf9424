"""The recommend task: rank each test user's next item among all items."""
