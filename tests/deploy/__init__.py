"""compose.yaml and the Dockerfile, as far as they can be tried without a Docker engine."""
