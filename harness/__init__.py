"""Real servers and small clients, shared by the tests, the chaos run and the benchmarks."""
