"""The life of an operation, from its start to its last callback. `engine.Engine` is the door."""
