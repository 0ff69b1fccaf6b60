"""From a recipe to a fitted model: preprocessing, selection, searches and ensembles."""
