"""The side of a machine that joins."""
