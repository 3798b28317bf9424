"""The errors that reach a user as a message, never as a traceback."""


class InputError(ValueError):
    """A problem with supplied data or settings. The message gives the cause and the remedy."""


class TrainingError(InputError):
    """One run of a model failed, for example by diverging. Other runs are not affected."""
