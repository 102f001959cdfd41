"""Terminals on the page: where their bytes come from, and the socket that carries them."""
