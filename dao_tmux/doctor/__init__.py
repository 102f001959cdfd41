"""Finds out what is installed, and whether a council could sit."""
