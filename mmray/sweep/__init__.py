"""A search over a model's configurations, decided in fixed batches."""
