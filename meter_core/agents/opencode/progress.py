"""How much has been passed on of a message that may still be written to."""

from ...model.digest import digest
from ...sources.records import RewrittenError
from . import records as r
from .page import Message


class Progress:
    def __init__(self, message: Message) -> None:
        self.id = message.row.id
        self._damage = message.damage
        self._standing: dict[int, int | None] = {}  # By index, the digests that must not change.
        self._notes: set[int] = set()

    def advance(self, message: Message) -> list[int]:
        """The indexes of the records that are new. Raises RewrittenError if an earlier one has changed."""
        standing: dict[int, int | None] = {}
        new = []
        for index, (record, mark) in enumerate(zip(message.records, map(digest, message.lines), strict=True)):
            if not isinstance(record, r.Note):
                standing[index] = mark
                if index not in self._standing:
                    new.append(index)
            elif mark not in self._notes:
                self._notes.add(mark)
                new.append(index)
            if isinstance(record, r.Request):
                standing[index] = None  # It may come again with another time, but must not go away.
        if not self._standing.items() <= standing.items() or message.damage != self._damage:
            raise RewrittenError
        self._standing = standing
        return new
