"""Puts a change before the council, and words the result for a forge."""
