"""Checks that new samples are like the training samples in what the model relies on."""
