"""Where in the log the fold is."""


class Clock:
    def __init__(self) -> None:
        self.seq = -1
        self.now = -1  # The seq, except that each change still raises it where damage made seqs go back.
        self.time: int | None = None
        self.last_seq = -1  # Of the last record before this one that changed anything.
        self.last_time: int | None = None
