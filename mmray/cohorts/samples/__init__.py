"""The rows of the tables: ids, rows set aside, joining, stacking and given splits."""
