from evalcore.cli.shell import ForceFlag

__all__ = ["ForceFlag"]
