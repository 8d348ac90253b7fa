"""The event pipeline: an accepted event reaches each destination, or waits as a dead letter."""
