"""Finding out why a deployment does not work, without starting a workflow."""
