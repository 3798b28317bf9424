"""Choose between pre-trained item embeddings without retraining a model on each."""
