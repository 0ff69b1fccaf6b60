"""Finished cells and run folders on disk."""
