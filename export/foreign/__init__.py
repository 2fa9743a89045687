"""Keras models that were trained elsewhere, as checkpoints. docs/guides/your-model.md is the manual."""
