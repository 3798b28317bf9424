from evalcore.workflows.stability.workflow import explore

__all__ = ["explore"]
