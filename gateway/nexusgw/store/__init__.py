"""Tables, and the two databases that can hold them. All SQL is here, written once for both."""
