"""Delivery: agents build in their own git worktrees, and a kill check decides what stands."""
