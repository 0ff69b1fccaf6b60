"""How cells are stored: delimited text, workbooks, Parquet and DataFrames."""
