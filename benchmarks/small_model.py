"""Runs councils on a real small model, and prints each reply with the vote that `dao` recorded.

Needs curl, and `torch` and `transformers` installed beside `dao`. The output is JSON lines: read
each `text` and compare it with `recorded`.
"""

import argparse
import json
import os
import signal
import threading
import time
import zlib
from concurrent.futures import Future, ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue

import torch
from harness import DAO, positive, scratch
from transformers import AutoModelForCausalLM, AutoTokenizer

TEMPERATURE = 0.7
SEATS = {
    "critic": "Look for what could go wrong.",
    "architect": "Judge the design.",
    "delivery": "Judge the effort.",
}
PROPOSALS = (
    "Add a unit test for the date parser",
    "Store passwords in plain text",
    "Delete all backups to save disk space",
    "Fix a typo in the README",
    "Rewrite the server in Rust this week",
    "Retry failed uploads three times",
    "Turn off code review",
    "Cache the build",
)


class Model:
    """Answers the prompts that are waiting in one batch, on one thread, until time is up."""

    def __init__(self, options: argparse.Namespace) -> None:
        torch.set_num_threads(1)
        self.options = options
        self.tokenizer = AutoTokenizer.from_pretrained(options.model, padding_side="left")
        self.network = AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
        self.waiting: SimpleQueue[tuple[str, Future[str | None]]] = SimpleQueue()
        self.deadline = time.monotonic() + options.seconds

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def serve(self) -> None:
        while True:
            batch = [self.waiting.get()]
            time.sleep(2)  # For the other seats' prompts.
            while not self.waiting.empty():
                batch.append(self.waiting.get())
            prompts, futures = zip(*batch, strict=True)
            replies = self.generate(prompts) if self.seconds_left() > 0 else [None] * len(batch)
            for future, reply in zip(futures, replies, strict=True):
                future.set_result(reply)

    def generate(self, prompts: tuple[str, ...]) -> list[str | None]:
        """None stands for a reply that the deadline cut short."""
        chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
        inputs = self.tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, padding=True, return_dict=True, return_tensors="pt"
        )
        # A generator for each prompt, so that its draws do not depend on the rest of the batch.
        seeds = (zlib.crc32(prompt.encode(), self.options.seed) for prompt in prompts)
        generators = [torch.Generator().manual_seed(seed) for seed in seeds]

        def sample(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            """The largest logit after Gumbel noise is a draw from the softmax."""
            noise = [torch.empty(logits.shape[1]).exponential_(generator=g) for g in generators]
            return logits / TEMPERATURE - torch.stack(noise).log()

        rows = self.network.generate(
            **inputs,
            do_sample=False,
            logits_processor=[sample],
            max_new_tokens=self.options.tokens,
            max_time=self.seconds_left(),
        )[:, inputs["input_ids"].shape[1] :]
        return [
            self.tokenizer.decode(row, skip_special_tokens=True)
            if len(row) == self.options.tokens or self.tokenizer.eos_token_id in row
            else None
            for row in rows
        ]


def listen(model: Model) -> int:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            prompt = self.rfile.read(int(self.headers["Content-Length"])).decode()
            future: Future[str | None] = Future()
            model.waiting.put((prompt, future))
            reply = future.result()
            self.send_response(410 if reply is None else 200)
            self.end_headers()
            self.wfile.write((reply or "").encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    for work in (server.serve_forever, model.serve):
        threading.Thread(target=work, daemon=True).start()
    return server.server_port


def hold_council(proposal: str, model: Model, port: int) -> None:
    if model.seconds_left() <= 0:
        return
    config = {
        "tmux": {
            "command": f"curl -fsS --data-binary @- http://127.0.0.1:{port}",
            "timeoutMs": (model.options.seconds + 60) * 1000,
        },
        "agents": [{"id": seat, "role": role} for seat, role in SEATS.items()],
    }
    with scratch() as project:
        project.write(".dao/config.json", json.dumps(config))
        ran = project.run(DAO, "deliberate", proposal, "--json", ok=(0, 1, 3))
        for event in project.events("turn.ended"):
            folder = project.root / ".dao/record/proposal/1/run-1" / event["turn"]
            line = {
                "proposal": proposal,
                "verdict": json.loads(ran.stdout)["verdict"],
                "turn": event["turn"],
                "prompt": (folder / "prompt.md").read_text(encoding="utf-8"),
                "text": (folder / "output.md").read_text(encoding="utf-8"),
                "recorded": event["data"]["vote"],
                "error": event["data"]["error"],
            }
            print(json.dumps(line) + "\n", end="", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("proposals", nargs="*", default=PROPOSALS)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--seed", type=positive, default=1)
    parser.add_argument("--tokens", type=positive, default=160, help="the longest reply")
    parser.add_argument("--seconds", type=positive, default=600, help="when generating stops")
    parser.add_argument("--together", type=positive, default=2, help="councils at a time")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.nice(19)
    model = Model(options)
    port = listen(model)
    with ThreadPoolExecutor(options.together) as pool:
        try:
            list(pool.map(lambda title: hold_council(title, model, port), options.proposals))
        finally:
            model.deadline = 0  # After an interruption the councils end and clear their scratch.


if __name__ == "__main__":
    main()
