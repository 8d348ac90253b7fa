"""The `http` target: a REST service that knows nothing of Nexus."""
