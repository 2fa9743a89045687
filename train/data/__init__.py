"""Where labelled texts come from, and how they are divided."""
