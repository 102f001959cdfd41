"""Joins other machines to a project by a link. The hub admits them, and each runs a service."""
