from evalcore.workflows.split import split

__all__ = ["split"]
