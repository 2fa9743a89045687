"""The runtimes of other platforms."""
