# A writer and a critic work on one changelog entry.
#   dao swarm validate --show-prompts
#   dao swarm up
#   dao swarm send --to writer "Describe the new --json flag."
swarm:
  name: changelog
  session_prefix: changelog-

agents:
  - name: writer
    type: claude
    can_talk_to: [critic]
    first_prompt: |
      You write changelog entries of at most three sentences.
      Send each draft to the critic, revise it once, then show the result.
    in_first_prompt_append_your_task_will_be_sent_in_the_next_prompt: true

  - name: critic
    type: codex
    can_talk_to: [writer]
    first_prompt: |
      The writer sends you changelog entries. Answer each with the one
      change that would most help a reader who does not know the code.
