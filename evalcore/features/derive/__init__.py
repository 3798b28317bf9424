"""Making candidates of other candidates, and finding the smallest that will do."""
