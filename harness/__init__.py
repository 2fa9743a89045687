"""Drivers for the real runtimes of other platforms, which the tests and the benchmarks share."""
