"""The kinds of target that a study can predict, each with its metrics."""
