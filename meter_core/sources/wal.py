"""Whether a SQLite write-ahead log holds anything."""

import struct
from pathlib import Path

_BYTE_ORDERS = {b"\x37\x7f\x06\x82": "<II", b"\x37\x7f\x06\x83": ">II"}
_LARGEST_PAGE = 1 << 16


def has_commit(path: str) -> bool:
    """Whether its first transaction is whole, and its checksums hold."""
    try:
        with Path(path).open("rb") as file:
            header = file.read(32)
            order, size = _BYTE_ORDERS[header[:4]], min(_LARGEST_PAGE, int.from_bytes(header[8:12]))
            sums, stated, commits = _summed((0, 0), header[:24], order), header[24:], False
            while sums == struct.unpack(">II", stated):
                if commits:
                    return True
                frame = file.read(24 + size)
                if frame[8:16] != header[16:24]:  # It is left from before the log began again.
                    break
                sums, stated, commits = (
                    _summed(sums, frame[:8] + frame[24:], order),
                    frame[16:24],
                    any(frame[4:8]),
                )
    except OSError, KeyError, struct.error:
        pass
    return False


def _summed(sums: tuple[int, int], data: bytes, order: str) -> tuple[int, int]:
    first, second = sums
    for one, other in struct.iter_unpack(order, data):
        first = (first + one + second) & 0xFFFFFFFF
        second = (second + other + first) & 0xFFFFFFFF
    return first, second
