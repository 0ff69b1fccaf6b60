# Nine members vote, with both searches, either or neither.
models: [dweml, dweml_tuned, dweml_genetic, dweml_plain]
splits: {method: holdout, repeats: 5, test_size: 0.3}
preprocess:
  clinical: [drop_missing, mean, autoscale]
  metabolomics: [drop_missing, fifth_minimum, log10, autoscale]
model_settings:
  dweml: {member_suffix: ""}
  random_forest:
    params: {n_estimators: 100}
    search: {space: {max_features: [sqrt, 0.3]}}
  # A permutation repeats every search, so only the condition without any is tested by default.
  dweml_plain: {permutations: 19}
analyses: [statistics, pca, members]
