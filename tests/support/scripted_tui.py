"""Stands in for an agent's terminal interface: raw mode, bracketed paste and an input box.

Its folder gets `submitted.jsonl`, a line for each prompt, and `starts.jsonl`. It answers with the
first of `replies/*` that is left, or with TUI_REPLY. Variables make it misbehave:

TUI_DEAF      drop every key until this file exists
TUI_LOSE      drop so many pastes
TUI_CHIP      show a paste of several lines as the chip of `claude` or `codex`
TUI_HOLD      end no turn while this file exists
TUI_ASK       ask for permission in each turn whose prompt holds this word, until a key is pressed
TUI_PANE      draw its replies inside a border, and call no hook
"""

import json
import os
import re
import select
import subprocess
import sys
import time
import tty
from pathlib import Path

KEYS = re.compile(rb"\x1b\[200~(.*?)\x1b\[201~|([^\x1b])", re.DOTALL)
setting = os.environ.get


def show(text):
    os.write(1, text.replace("\n", "\r\n").encode())


def note(name, value):
    with open(name, "a") as file:
        file.write(json.dumps(value) + "\n")


class Interface:
    def __init__(self):
        self.box = []  # Pairs of the text and how it is shown.
        self.pastes = 0
        self.in_turn = self.is_asking = False
        self.last_id = ""

    def draw(self):
        if self.is_asking:
            return
        show("\r\x1b[K│ > " + "".join(shown for _, shown in self.box).replace("\n", " ")[-140:])

    def paste(self, text):
        self.pastes += 1
        if self.pastes <= int(setting("TUI_LOSE", "0")):
            return
        chips = {
            "claude": f"[Pasted text #{self.pastes} +{text.count(chr(10))} lines]",
            "codex": f"[Pasted Content {len(text)} chars]",
        }
        chip = chips.get(setting("TUI_CHIP")) if "\n" in text else None
        self.box += [(text, chip)] if chip else [(letter, letter) for letter in text]

    def key(self, key):
        if self.is_asking:
            self.is_asking = False
            note("answers.jsonl", key)
        elif key == "\x7f":
            del self.box[-1:]
        elif key != "\r":
            self.box.append((key, key))
        else:
            text, shown = ("".join(pair[side] for pair in self.box) for side in (0, 1))
            self.box, self.in_turn = [], True
            note("submitted.jsonl", {"text": text, "at": time.time()})
            if "EXIT NOW" in text:
                show(f"\nOut of memory in {os.getcwd()}\n")
                sys.exit(3)
            self.last_id = "".join(re.findall(r' id="(.*?)"', text)[:1])
            show("\r\x1b[K> " + shown.replace("\n", "\n  ") + "\n\n")
            if setting("TUI_ASK") and setting("TUI_ASK") in text:
                self.is_asking = True
                show("May I run `$(touch injected)`?\n> 1. Yes\n  2. No\n")

    def end_turn(self):
        self.in_turn = False
        reply = setting("TUI_REPLY", "Noted.")
        for file in sorted(Path("replies").glob("*"))[:1]:
            reply = file.read_text()
            file.unlink()
        reply = reply.replace("{id}", self.last_id)
        margin = "│     " if setting("TUI_PANE") else "  "
        show("\r\x1b[K" + "".join(f"{margin}{line}\n" for line in reply.splitlines()) + "\n")
        self.draw()
        if not setting("TUI_PANE"):
            note("ended.jsonl", {"at": time.time()})
            session = f"talk-{setting('SWARM_AGENT')}"
            payload = {"hook_event_name": "Stop", "last_assistant_message": reply}
            payload = json.dumps(payload | {"session_id": session}).encode()
            subprocess.run([os.environ["SWARM_HOOK"]], input=payload, check=True)

    def run(self):
        unread = b""
        while True:
            if select.select([0], [], [], 0.02 if self.in_turn else None)[0]:
                unread += os.read(0, 65536) or sys.exit()
                if setting("TUI_DEAF") and not os.path.exists(setting("TUI_DEAF")):
                    note("dropped.jsonl", unread.decode(errors="replace"))
                    unread = b""
                while found := KEYS.match(unread):
                    unread = unread[found.end() :]
                    if found[2]:
                        self.key(found[2].decode(errors="replace"))
                    else:
                        self.paste(found[1].decode().replace("\r", "\n"))
                self.draw()
            if self.in_turn and not self.is_asking and not os.path.exists(setting("TUI_HOLD", "")):
                self.end_turn()


if __name__ == "__main__":
    note("starts.jsonl", {"argv": sys.argv[1:], "env": dict(os.environ), "pid": os.getpid()})
    tty.setraw(0)
    show("\x1b[?2004hA scripted agent\n\n")
    interface = Interface()
    interface.draw()
    interface.run()
