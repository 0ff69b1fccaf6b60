# The default for survival: four different models and their blend, with a clinical Cox model.
models: [cox, ridge_cox, elastic_net_cox, kernel_cox, survival_forest, ensemble]
splits: {method: holdout, repeats: 10, test_size: 0.3}
preprocess:
  clinical: [{drop_missing: {share: 0.5}}, median, autoscale]
  metabolomics: [fifth_minimum, log10, autoscale]
model_settings:
  # Two members read a gap as a low value, and two as a failed measurement.
  kernel_cox:
    preprocess:
      clinical: &clinical [{drop_missing: {share: 0.5}}, median, autoscale, soft_clip]
      metabolomics: [fifth_minimum, normal_scores]
  survival_forest:
    preprocess: {metabolomics: [fifth_minimum, log10]}
  ridge_cox:
    preprocess: &clipped
      clinical: *clinical
      metabolomics: [median, fifth_minimum, log10, autoscale, soft_clip]
  elastic_net_cox:
    preprocess: *clipped
panels: {model: ridge_cox, by: mmray.models.survival.linear.ElasticNetCox}
signal_permutations: 999
learning_curve: {}
final: {}
sets: {}
analyses: [statistics, pca]
