"""Models over other models' probabilities."""
