"""Fit a Keras text classifier to labelled texts."""
