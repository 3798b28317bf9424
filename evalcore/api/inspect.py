from evalcore.workflows.health.inspection import inspect

__all__ = ["inspect"]
