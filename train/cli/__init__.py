"""The options that the training commands share."""
