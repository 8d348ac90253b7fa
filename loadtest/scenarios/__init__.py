"""Locust scenarios that check every answer. See docs/benchmarks.md.

Importing locust patches the standard library for gevent, so only locust's own process may import
`locustfile` and `receiver`.
"""
