"""Full training runs and timings. docs/benchmarks.md has the results."""
