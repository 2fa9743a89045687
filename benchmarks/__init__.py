"""Full training runs and timings. docs/figures.md has the results."""
