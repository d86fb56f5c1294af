"""What ctxtop exits with. docs/commands.md lists them."""

FINE = 0
BROKEN = 1
UNABLE = 2  # Bad usage, no readable session, or a budget that cannot be judged.
DAMAGED = 3
CRASHED = 70
INTERRUPTED = 130
PIPE_CLOSED = 141
