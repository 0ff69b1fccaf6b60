"""The work of one cell: fit a recipe on one split, and keep its scores."""
