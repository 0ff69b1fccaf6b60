"""The model that users take away: refitted on all rows, saved, and applied to new samples."""
