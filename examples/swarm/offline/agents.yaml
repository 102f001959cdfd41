# Two scripted agents, which need no account. ../run.sh runs them.
swarm:
  name: offline
  session_prefix: dao-example-
  pane_idle_ms: 1000
  pane_poll_ms: 100

agent_types:
  scripted:
    command: python3 "$(dirname "$SWARM_CONFIG")/agent.py"
    boot_delay_ms: 0

defaults:
  type: scripted
  append_agents_that_you_can_talk_to_prompt: false

agents:
  - name: writer
    can_talk_to: [critic]
    reply_reminder: false

  - name: critic
    can_talk_to: [writer]
