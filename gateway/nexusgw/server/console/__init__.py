"""The pages at `/console`: rendered here, on the same code as the API."""
