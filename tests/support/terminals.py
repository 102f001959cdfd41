"""What a page does with a terminal's socket, and a person's own `tmux attach`."""

import fcntl
import json
import os
import pty
import struct
import subprocess
import termios
from contextlib import contextmanager


class TerminalClient:
    def __init__(self, socket):
        self.socket, self.output, self.screen = socket, b"", None
        self.screens = self.typed = self.count = self._shown = 0

    def send(self, type, **fields):
        self.socket.send(json.dumps({"type": type, **fields}))

    def enter(self, data, type="keys"):
        self.count += 1
        self.send(type, number=self.count, data=data)

    def receive(self):
        if isinstance(frame := self.socket.recv(30), bytes):
            self.output += frame
            self._shown += len(frame)
            if self._shown > 1024:
                self.send("shown", count=self._shown)
                self._shown = 0
        elif (frame := json.loads(frame))["type"] == "screen":
            self.output, self.screen, self.screens = b"", frame, self.screens + 1
        else:
            self.typed = frame["number"]

    def until(self, wanted):
        """`wanted` is bytes of output, or a condition."""
        while not (wanted() if callable(wanted) else wanted in self.output):
            self.receive()
        return self

    def settle(self):
        """Returns once the server has acted on all that was sent."""
        self.enter("")
        self.until(lambda: self.typed == self.count)


@contextmanager
def attached(session, env, columns=100, rows=30):
    """Yields the descriptor of the person's terminal."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    argv, env = ["tmux", "attach", "-t", f"={session}"], env | {"TERM": "xterm-256color"}
    client = subprocess.Popen(argv, stdin=theirs, stdout=theirs, stderr=theirs, env=env)
    os.close(theirs)
    try:
        yield ours
    finally:
        client.kill()
        client.wait()
        os.close(ours)
