"""Locust scenarios that check every answer. See docs/performance.md.

Importing locust patches the standard library for gevent, so only locust's own process may import
`locustfile` and `receiver`.
"""
