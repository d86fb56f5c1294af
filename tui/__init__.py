"""ctxtop's screen and commands."""

__version__ = "0.1.0"
