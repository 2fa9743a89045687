"""From text to the ids that a graph takes."""
