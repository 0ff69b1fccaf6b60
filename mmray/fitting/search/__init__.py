"""Searches over hyperparameters and feature subsets, on inner folds."""
