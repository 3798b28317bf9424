from evalcore.workflows.experiments.workflow import experiments

__all__ = ["experiments"]
