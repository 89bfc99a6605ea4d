"""Faults that a user can mend."""


class PosterityError(Exception):
    """One sentence that names the cause. The command line prints it without a traceback."""


class ConfigError(PosterityError):
    """A setting, prior or option is wrong."""


class InputError(PosterityError):
    """A file, topic or field is missing, unreadable or ambiguous."""


class UnavailableError(PosterityError):
    """A server cannot be reached. Trying again later may succeed."""
