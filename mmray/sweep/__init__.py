"""A search over a model's configurations, with an honest score for the winner."""
