"""Hosts run turns. The tmux and process hosts share all but how the runner is started."""
