"""Assembling a process. This is the only code that knows the built-in services."""
