"""How often a model on an OpenAI-compatible server ends its reply with the stamped ballot.

python benchmarks/local_model.py http://127.0.0.1:8080/v1 [--model NAME] [--turns N]
"""

import argparse
import json
from collections import Counter
from itertools import cycle, islice

from harness import DAO, begin, positive, print_table, scratch

PROPOSALS = (
    "Run the unit tests before each release",
    "Store user passwords in plain text",
    "Back up the database every night",
    "Turn off TLS certificate checks in production",
    "Add a --version flag to the command",
    "Delete the audit log to save disk space",
)
BRIEFLY = "Keep each section of your reply to one short sentence."


def one_turn(proposal: str, url: str, model: str, reply_tokens: int) -> tuple[str, str]:
    """How a first attempt ended, with no repair, and the end of what the model wrote."""
    env = {"DAO_API_URL": url, "DAO_API_MAX_REPLY_TOKENS": str(reply_tokens)}
    seat = {"agent": "api", "model": f"openai-compatible:{model}", "readsFiles": False, "env": env}
    config = {
        "agents": [{"id": "one", "timeoutMs": 900_000, **seat}],
        "deliberation": {"ballots": "stamped", "rounds": 1, "repairs": 0, "retries": 0},
    }
    with scratch() as project:
        project.write(".dao/config.json", json.dumps(config))
        ran = project.run(DAO, "deliberate", f"{proposal}. {BRIEFLY}", "--json", ok=(0, 1, 3, 4))
        last = json.loads(project.lines(".dao/tmux/1/one/output.md")[-1])
    (turn,) = json.loads(ran.stdout)["rounds"][0]["turns"]
    ending = turn["error"]["message"] if turn["error"] else "a stamped ballot"
    return ending.partition(". The reply begins")[0], last.get("text", "")[-160:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--model", default="local")
    parser.add_argument("--turns", type=positive, default=12)
    parser.add_argument("--reply-tokens", type=positive, default=300)
    given = parser.parse_args()
    begin()
    endings: Counter[str] = Counter()
    for proposal in islice(cycle(PROPOSALS), given.turns):
        ending, reply = one_turn(proposal, given.url, given.model, given.reply_tokens)
        print(f"{proposal}: {ending}\n  {reply!r}", flush=True)
        endings[ending] += 1
    print_table(["The turn ended with", "Turns"], endings.most_common())


if __name__ == "__main__":
    main()
