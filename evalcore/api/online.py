from evalcore.workflows.online.workflow import online

__all__ = ["online"]
