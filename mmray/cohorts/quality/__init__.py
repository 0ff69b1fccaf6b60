"""Drift correction and feature filters from pooled QC and blank rows."""
