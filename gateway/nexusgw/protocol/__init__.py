"""The rules of Nexus over HTTP, as Temporal speaks it. Nothing here does I/O."""
