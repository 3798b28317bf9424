"""Ways to make embeddings from a log's training part and a catalogue."""

from evalcore.pretrain.table import PRETRAINERS, complete_settings, require_inputs, train_run

__all__ = ["PRETRAINERS", "complete_settings", "require_inputs", "train_run"]
