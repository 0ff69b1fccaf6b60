"""Which compound a feature is, and which sets it belongs to."""
