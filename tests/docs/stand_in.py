"""Stands in for the programs that the manual's examples call. The first argument says which."""

import json
import os
import re
import sys

TUI = os.path.join(os.path.dirname(__file__), "../support/scripted_tui.py")
BALLOT = "## Vote\nfor\n\n## Reasoning\nIt was weighed.\n\n## Risk Score (1-10)\n2"
BALLOT += f"\n\nVOTE {os.environ.get('DAO_STAMP')} for"
RANKING = "## Ranking\nSQS > Redis > Postgres table\n\n## Reasoning\nIt was weighed."
TAX = "def tax_on(cents, percent):\n    return (cents * percent + 50) // 100\n"


def pip(verb, target):
    """Installs nothing, but refuses an extra that the package does not have."""
    from importlib.metadata import metadata

    extras = metadata("dao-tmux").get_all("Provides-Extra")
    assert verb == "install" and target in (".", *(f".[{extra}]" for extra in extras))


def browser(url):
    """Prints the page, and then presses Ctrl-C for the `dao view` that opened it."""
    import signal
    from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

    try:
        opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        page = opener.open(url, timeout=30).read().decode()
        if onward := re.search(r'http-equiv="refresh" content="0;url=([^"]+)"', page):
            page = opener.open(onward[1], timeout=30).read().decode()
        print(page, flush=True)
    finally:
        os.kill(os.getppid(), signal.SIGINT)


def add_mcp_server(command):
    """Starts the server, and prints the names of its tools."""
    import asyncio

    from mcp import ClientSession, StdioServerParameters, stdio_client

    async def list_tools():
        server = StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ))
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            print(*(tool.name for tool in (await session.list_tools()).tools))

    asyncio.run(list_tools())


def reply_to(prompt):
    return RANKING if "## Ranking" in prompt else BALLOT


def answer_over_acp():
    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

    for line in sys.stdin:
        request = json.loads(line)
        if request["method"] == "session/prompt":
            content = {"type": "text", "text": reply_to(line)}
            update = {"sessionUpdate": "agent_message_chunk", "content": content}
            send(method="session/update", params={"sessionId": "s", "update": update})
        every_answer = {"protocolVersion": 1, "sessionId": "s", "stopReason": "end_turn"}
        send(id=request["id"], result=every_answer)


def agent(*words):
    if words[:2] == ("mcp", "add"):
        add_mcp_server(list(words[words.index("--") + 1 :]))
    elif "SWARM_AGENT" in os.environ:
        os.execv(sys.executable, [sys.executable, "-IS", TUI, *words])
    elif "DAO_LANE" in os.environ:
        os.makedirs("shop", exist_ok=True)
        with open("shop/tax.py", "w") as file:
            file.write(TAX)
    elif "--acp" in words:
        answer_over_acp()
    else:
        print(reply_to(sys.stdin.read()))


if __name__ == "__main__":
    {"pip": pip, "browser": browser}.get(sys.argv[1], agent)(*sys.argv[2:])
