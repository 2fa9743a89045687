"""How well a model does, and what a set of texts looks like to it."""
