"""Transformers that are fitted on training rows alone. `study.steps` has their names."""
