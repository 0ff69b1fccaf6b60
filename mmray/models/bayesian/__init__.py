"""Models that average over their hyperparameters, so that they need no search."""
