"""Everything that speaks to Temporal: the connection, workflows, endpoints and workers."""
