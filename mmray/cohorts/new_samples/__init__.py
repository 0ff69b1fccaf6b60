"""New samples for a fitted model, read as its training samples were."""
