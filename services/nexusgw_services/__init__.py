"""The built-in services. To add one, give it a folder here and a place in this list."""

SERVICES = ("dlq", "pipeline", "runs")
