"""Calling a gateway from Python. Nothing here imports the server."""
