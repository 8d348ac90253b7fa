"""Python values as JSON and back, by their type hints. A value arrives equal, or is refused."""
