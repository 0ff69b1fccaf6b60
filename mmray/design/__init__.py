"""The design of a study: its tasks, splits and permutations, and the plan of cells."""
