"""The classical models that ensembles are made of, built for a very low cost per fit."""
