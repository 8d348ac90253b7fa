"""Endpoints and API keys: stored in the database, served from memory."""
