"""Ways to make embeddings from a log's training part and a catalogue."""

from evalcore.pretrain.methods import METHODS, Method, complete_settings, require_inputs, train_run

__all__ = ["METHODS", "Method", "complete_settings", "require_inputs", "train_run"]
