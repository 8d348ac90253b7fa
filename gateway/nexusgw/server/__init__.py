"""The ways in, and what operators see: HTTP routes, the console, the catalogue and the doctor."""
