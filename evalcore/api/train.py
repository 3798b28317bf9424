from evalcore.workflows.train.workflow import train

__all__ = ["train"]
