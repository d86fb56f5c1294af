"""What the library raises."""


class LogError(Exception):
    """A log cannot be found or read. The message is one line, meant for the user."""


class MalformedError(LogError):
    """A record breaks its format's rules. Only strict meters let this out."""
