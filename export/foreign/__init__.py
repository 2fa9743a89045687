"""Keras models that were trained elsewhere, as checkpoints. docs/your-model.md is the manual."""
