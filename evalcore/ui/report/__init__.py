"""The report's button, and the story of a study that the Overview shares with the report."""
