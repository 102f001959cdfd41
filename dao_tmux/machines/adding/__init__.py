"""Installs this very dao on another machine over ssh, and joins it."""
