"""From the outcomes of test cases to a decision. It knows no task by name."""
