# Clinical, metabolomics and combined data under PLS-DA, a random forest and two networks.
models: [plsda, random_forest, cnn1d, cnn2d]
splits: {method: holdout, repeats: 10, test_size: 0.3}
shuffles: 4
preprocess:
  clinical: &autoscaled [drop_missing, mean, autoscale]
  metabolomics: *autoscaled
model_settings:
  plsda: {permutations: 199}
  random_forest:
    preprocess: &logged
      clinical: [drop_missing, mean, log2]
      metabolomics: [drop_missing, mean, log2]
    permutations: 39
  cnn1d: {preprocess: *logged}
  cnn2d: {preprocess: *logged}
analyses: [statistics, pca]
