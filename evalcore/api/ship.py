from evalcore.workflows.stability.workflow import check_version as ship

__all__ = ["ship"]
