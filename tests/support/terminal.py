"""Runs the installed `ctxtop` from outside: on pipes, or on a pseudo-terminal."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import pyte

CTXTOP = str(Path(sys.executable).with_name("ctxtop"))


def run(*arguments, input="", **how):
    command = [CTXTOP, *map(str, arguments)]
    return subprocess.run(command, input=input, capture_output=True, encoding="utf-8", timeout=120, **how)


class Terminal:
    def __init__(self, *arguments, size=(80, 24), command=(CTXTOP,), env=None, cwd=None):
        self.fd, self.device = pty.openpty()
        self.output = bytearray()
        self._screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self._shown = 0
        self._set_size(*size)
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [*command, *map(str, arguments)],
            stdin=self.device,
            stdout=self.device,
            stderr=self.device,
            env=os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"} | (env or {}),
            cwd=cwd,
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.device)
        if self.fd is not None:
            os.close(self.fd)

    def _set_size(self, width, height):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("HHHH", height, width, 0, 0))

    def resize(self, width, height):
        self._set_size(width, height)
        self._screen.resize(height, width)
        self.process.send_signal(signal.SIGWINCH)

    def clear(self):
        """Forgets what is on the screen, as a real terminal does on leaving the alternate one."""
        self._shown = len(self.output)
        self._screen.reset()

    def hang_up(self):
        os.close(self.fd)
        self.fd = None
        self.process.send_signal(signal.SIGHUP)

    def press(self, keys):
        os.write(self.fd, keys.encode())

    def read(self, seconds):
        """Returns what is written next, within that time."""
        data = os.read(self.fd, 1 << 18) if select.select([self.fd], [], [], seconds)[0] else b""
        self.output += data
        return data

    def drain(self, seconds):
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            self.read(left)

    def written(self, text, seconds=60):
        """Waits for a piece of text in the new output, and returns when it came. It parses nothing."""
        start, deadline = len(self.output), time.perf_counter() + seconds
        while self.output.find(text.encode(), start) < 0:
            assert time.perf_counter() < deadline, f"{text!r} was not written:\n{self.text}"
            self.read(0.5)
        return time.perf_counter()

    @property
    def text(self):
        self._stream.feed(bytes(self.output[self._shown :]))
        self._shown = len(self.output)
        return "\n".join(self._screen.display)

    def shows(self, text, seconds=30):
        deadline = time.perf_counter() + seconds
        while text not in self.text:
            assert time.perf_counter() < deadline, f"{text!r} is not on the screen:\n{self.text}"
            self.read(0.1)
        return True

    def exit_code(self, seconds=30):
        deadline = time.perf_counter() + seconds
        while self.process.poll() is None and time.perf_counter() < deadline:
            self.read(0.05) if self.fd is not None else time.sleep(0.05)
        while self.fd is not None and self.read(0):
            pass
        return self.process.returncode

    @property
    def restored(self):
        """Whether it echoes again, and has left the alternate screen."""
        echoes = termios.tcgetattr(self.device)[3] & termios.ECHO
        return bool(echoes) and self.output.rfind(b"\x1b[?1049l") > self.output.rfind(b"\x1b[?1049h")
