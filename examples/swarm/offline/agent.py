"""Stands in for an agent: it reads each message from its terminal, and prints a tagged answer."""

import re
import sys

message = ""
for line in sys.stdin:
    message += line
    found = re.search(r'from="(\w+)".*? id="(.+?)".*?>\n(.*)\n</swarm-message>', message, re.DOTALL)
    if not found:
        continue
    sender, message_id, body = found.groups()
    message = ""
    if sender == "user":
        print(f'<swarm-send to="critic">Draft: {body}</swarm-send>')
    elif sender == "writer":
        answer = "Say who needs it."
        print(f'<swarm-send to="writer" reply-to="{message_id}">{answer}</swarm-send>')
