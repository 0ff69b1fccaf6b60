"""From finished cells to tables. A protocol's `analyses` names modules here, each of which has
`tables`, a function from a `TaskRun` to DataFrames by name."""
