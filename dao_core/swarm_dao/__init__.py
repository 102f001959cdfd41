"""Reads the files of Swarm DAO, which may share `.dao/`. Nothing here writes them."""
