"""Files and DataFrames decoded into grids of numbers and text."""
