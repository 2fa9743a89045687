"""A lowered graph and its manifest as the bytes of a file."""
