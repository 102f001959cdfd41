"""What the scores of an evaluation say, worked out with no file, clock or new turn."""
