"""The control room: the page from which a person runs agents, and acts on runs."""
