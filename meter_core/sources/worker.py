"""The thread that decompresses runs of frames. A small log has no need of it, or of what it imports."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from mmap import ACCESS_COPY, mmap
from queue import SimpleQueue
from threading import Thread, current_thread

import cramjam

ROOM = 4 << 20  # For a run's text.
type Run = tuple[int, bytes]  # Where it ends; and its frames, or its text.


def in_a_thread(first: list[Run], rest: Iterator[Run]) -> Iterator[Run]:
    """It keeps as far ahead as `first` is long, and ends at the first run that fails."""
    todo, done = SimpleQueue[Run | None](), SimpleQueue[Run | None]()
    (worker := Thread(target=_work, args=(todo, done), daemon=True)).start()
    try:
        for run in first:
            todo.put(run)
        while True:
            todo.put(next(rest, None))
            if (text := done.get()) is None:
                return
            yield text
    finally:
        todo.put(None)
        if not sys.is_finalizing() and worker is not current_thread():  # A collector can run this anywhere.
            worker.join()  # A process with a second thread does not fork.


def _work(todo: SimpleQueue[Run | None], done: SimpleQueue[Run | None]) -> None:
    try:
        with suppress(cramjam.DecompressionError, OSError), mmap(-1, ROOM, access=ACCESS_COPY) as room:
            for end, frames in iter(todo.get, None):
                done.put((end, room[: cramjam.zstd.decompress_into(frames, room)]))
    finally:
        done.put(None)
