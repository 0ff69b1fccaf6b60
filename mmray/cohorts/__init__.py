"""Files in, a `Cohort` out.

`decoding` turns a file into a grid of entries, and `formats` turns the grid into a `Table` with a
row per sample. `samples` identifies and joins the rows, `columns` gives each column its role and
type, and `quality` applies the QC rows. `load` runs these steps, and `inspection` explains them.
"""
