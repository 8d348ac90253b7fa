"""The life of an operation: start, attempts, cancel, completion and callbacks."""
