"""Models that combine the predictions of other models."""
