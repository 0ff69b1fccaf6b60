# The default: five different models and their blend, with PLS-DA beside them.
models: [plsda, gaussian_process, local_process, spike_slab, elastic_net, random_forest, ensemble]
splits: {method: holdout, repeats: 10, test_size: 0.3}
preprocess:
  clinical: [{drop_missing: {share: 0.5}}, median, autoscale]
  metabolomics: [fifth_minimum, log10, autoscale]
model_settings:
  # Three members read a gap as a low value, and two as a failed measurement.
  gaussian_process:
    preprocess:
      clinical: &ranked [{drop_missing: {share: 0.5}}, normal_scores, autoscale, soft_clip]
      metabolomics: [fifth_minimum, normal_scores]
  local_process:
    preprocess: {clinical: *ranked}
  random_forest:
    preprocess: {clinical: *ranked, metabolomics: [fifth_minimum, log10]}
    params: {n_estimators: 200, max_features: sqrt, min_samples_leaf: 5}
    cost: 0.004
    growth: [1.3, 0.65]
  spike_slab:
    preprocess: &clipped
      clinical: *ranked
      metabolomics: [median, fifth_minimum, log10, autoscale, soft_clip]
  elastic_net:
    preprocess: *clipped
    params: {C: 0.1, l1_ratio: 0.2}
    cost: 0.002
    growth: [0.9, 0.95]
signal_permutations: 999
panels: {}
learning_curve: {}
final: {}
sets: {}
analyses: [statistics, pca]
