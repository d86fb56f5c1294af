"""The threads that read logs while the screen is up, each named for what it watches.

Each owns the objects that it reads with, and shares only immutable values: it publishes `latest`, and the
screen's thread may set its plain attributes. None imports a widget.
"""
