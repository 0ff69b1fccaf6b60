"""Who is in the cohort."""
