"""The figures and tables of the report, a module for each subject."""
