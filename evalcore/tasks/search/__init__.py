"""The search task: rank all items for each query, against graded judgements."""
