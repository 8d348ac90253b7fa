"""Benchmarks that measure contenders side by side, in alternating rounds."""
