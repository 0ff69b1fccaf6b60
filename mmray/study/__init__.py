"""The study file: its schema, its protocols and the models' recipes."""
