"""The parts of an evaluation that need git."""
