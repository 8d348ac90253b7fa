"""The identity provider: its keys, its JWTs, and signing in through it."""
