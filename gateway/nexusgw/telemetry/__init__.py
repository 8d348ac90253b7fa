"""Metrics, traces and logs. None of them ever holds a payload, a credential or a token."""
