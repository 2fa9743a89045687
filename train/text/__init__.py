"""The rules, words and word vectors that a new model starts with."""
