# The default for a continuous outcome: four different models and their blend, with PLS beside them.
models: [pls, gaussian_process, spike_slab, elastic_net, extra_trees, ensemble]
splits: {method: holdout, repeats: 10, test_size: 0.3}
preprocess:
  clinical: [{drop_missing: {share: 0.5}}, median, autoscale]
  metabolomics: [fifth_minimum, log10, autoscale]
model_settings:
  # Two members read a gap as a low value, and two as a failed measurement.
  gaussian_process:
    preprocess:
      clinical: &clinical [{drop_missing: {share: 0.5}}, median, autoscale, soft_clip]
      metabolomics: [fifth_minimum, normal_scores]
  extra_trees:
    preprocess: {metabolomics: [fifth_minimum, log10]}
  spike_slab:
    preprocess: &clipped
      clinical: *clinical
      metabolomics: [median, fifth_minimum, log10, autoscale, soft_clip]
  elastic_net:
    preprocess: *clipped
panels: {model: gaussian_process, by: mmray.models.continuous.bayesian.SpikeSlabRegression}
signal_permutations: 999
learning_curve: {}
final: {}
sets: {}
analyses: [statistics, pca]
