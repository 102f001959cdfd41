"""Claude Code: a plugin named in the environment, which reaches it through any wrapper."""

import json
import os
import shlex

from dao_tmux.swarm.wiring.plan import SERVER, Plan, WiringContext, write_json

_PLUGINS, _TRUST = "CLAUDE_CODE_PLUGIN_DIRS", "CLAUDE_CODE_SANDBOXED"
# Left by a Claude Code in which `dao swarm up` was run. The agent is not a part of that session.
_OF_A_CALLER = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_CHILD_SESSION")
_NO_WARNING = json.dumps({"skipDangerousModePermissionPrompt": True})


def plan(context: WiringContext) -> Plan:
    plugin = context.files / "claude-plugin"
    hooks = {"SessionStart": _hook(_unwire_its_shell(context))}
    if context.hook:
        # A `claude -p` that the agent starts does not end the agent's turn.
        run = shlex.quote(str(context.hook))
        report = _hook(f"case $CLAUDE_CODE_ENTRYPOINT in sdk*) ;; *) exec {run} ;; esac")
        hooks |= dict.fromkeys(("UserPromptSubmit", "Stop", "StopFailure"), report)
    servers = {SERVER: context.stdio_server()} if context.server else {}
    write_json(
        plugin / ".claude-plugin/plugin.json",
        {"name": "dao", "hooks": hooks, "mcpServers": servers},
    )
    plugins = os.pathsep.join(filter(None, [context.env.get(_PLUGINS), str(plugin)]))
    return Plan(
        dict.fromkeys(_OF_A_CALLER) | {_PLUGINS: plugins, _TRUST: "1"},
        [f"--settings={_NO_WARNING}"],
        only_with="--dangerously-skip-permissions",
    )


def _hook(command: str) -> object:
    return [{"hooks": [{"type": "command", "command": command}]}]


def _unwire_its_shell(context: WiringContext) -> str:
    """A Claude Code that the agent starts elsewhere gets neither the plugin nor the trust."""
    lines = [
        f"export {name}={shlex.quote(context.env[name])}"
        if name in context.env
        else f"unset {name}"
        for name in (_PLUGINS, _TRUST)
    ]
    return f'printf "%s\\n" {shlex.join(lines)} >>"${{CLAUDE_ENV_FILE:-/dev/null}}"'
