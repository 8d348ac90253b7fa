"""The one way to reach an outside URL."""
