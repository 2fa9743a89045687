"""Full training runs, and their scores."""
