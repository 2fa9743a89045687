"""Users' files as streams of rows. `reader` is the way in."""
