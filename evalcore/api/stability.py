from evalcore.workflows.stability.workflow import check_stability as stability

__all__ = ["stability"]
