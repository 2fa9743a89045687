"""Turn a Keras text classifier into one file for devices."""
