"""The features' compounds, and the sets that they belong to."""
