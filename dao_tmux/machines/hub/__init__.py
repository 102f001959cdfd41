"""The side of the machine that runs the control room."""
