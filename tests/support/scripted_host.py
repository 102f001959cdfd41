"""A host in memory, so that the real loop and record can be tested without processes."""

from dao_core import Outcome


class ScriptedHost:
    """`script(seat, round, attempt, prompt)` gives the reply, or the fields of an `Outcome`."""

    def __init__(self, script):
        self.script = script
        self.prompts = {}
        self._ended = {}

    def start(self, specs):
        for spec in specs:
            env = spec.env
            turn = (env["DAO_AGENT"], int(env["DAO_ROUND"]), int(env["DAO_ATTEMPT"]))
            self.prompts[turn] = spec.prompt
            reply = self.script(*turn, spec.prompt)
            fields = {"output": reply.encode()} if isinstance(reply, str) else reply
            self._ended[spec.key] = Outcome(spec.key, **fields)

    def wait_any(self, keys, timeout):
        return [self._ended.pop(key) for key in list(self._ended) if key in keys]

    def cancel(self, key):
        pass
