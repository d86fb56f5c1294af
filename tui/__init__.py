"""ctxtop's screen and commands."""

__version__ = "0.2.0"
