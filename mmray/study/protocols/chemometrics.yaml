# PCA, then PLS-DA and SIMCA on each block and on their low-level fusion. Kennard-Stone gives one
# split; `repeats` random ones are run beside it, as a task of their own.
models: [plsda, simca]
splits: {method: kennard_stone, test_size: 0.3, repeats: 10}
preprocess:
  clinical: [drop_missing, median, autoscale]
  metabolomics: [total_sum, fifth_minimum, log10, autoscale]
  all_blocks: [equal_blocks]
permutations: 19
model_settings:
  plsda: &left_out
    search: {folds: leave_one_out, metric: balanced_accuracy}
    cost: 0.06
    growth: [1.4, 0.6]
  simca: {<<: *left_out, cost: 0.15}
analyses: [statistics, pca, chemometrics]
