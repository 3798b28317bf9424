"""What embeddings are tested on. ``table`` lists the tasks, and each has a folder.

Scores and models import ``method``, ``events``, ``ranker`` and ``examples``, so this file must import no task.
"""
