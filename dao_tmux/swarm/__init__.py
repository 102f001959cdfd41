"""Standing swarms: interactive agents that live in tmux and message each other."""
