"""Convolutional networks. Importing them does not load TensorFlow."""

from mmray.models.networks.estimators import CNN1D, CNN2D

__all__ = ["CNN1D", "CNN2D"]
